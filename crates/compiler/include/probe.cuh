// The symbol of mooring_type_probe<decltype(name)> spells out a type, and the size of what is behind each of its
// parameters, pointers or arrays. The size of an incomplete type is 0.

template <class T, class = void>
struct mooring_size { enum { value = 0 }; };
template <class T>
struct mooring_size<T, decltype(void(sizeof(T)))> { enum { value = (int)sizeof(T) }; };

template <class T>
struct mooring_element : mooring_size<T> {};
template <class T>
struct mooring_element<T*> : mooring_element<T> {};
template <class T>
struct mooring_element<T* const> : mooring_element<T> {};
template <class T>
struct mooring_element<T* __restrict__> : mooring_element<T> {};
template <class T, size_t N>
struct mooring_element<T[N]> : mooring_element<T> {};

template <int... Sizes>
struct mooring_list {};
template <class T>
struct mooring_sizes { typedef mooring_list<mooring_element<T>::value> list; };
template <class... Parameters>
struct mooring_sizes<void(Parameters...)> { typedef mooring_list<mooring_element<Parameters>::value...> list; };

template <class T, class = typename mooring_sizes<T>::list>
__global__ void mooring_type_probe() {}
