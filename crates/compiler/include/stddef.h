// The C library's other headers. NVRTC has built in those of their functions that run on a device.
#ifndef MOORING_STDDEF_H
#define MOORING_STDDEF_H

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace std {
using ::abs; using ::free; using ::malloc; using ::memcpy; using ::memset; using ::printf; using ::ptrdiff_t;
using ::size_t;
}

#endif
