/* Loads, runs and unloads a library that uses Mooring. This host does not link Mooring itself. */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char *path;
static int round_number;

/* The thread ends after the unload, which is when its thread-local destructors run. */
static void *one_round(void *unused)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    int (*run_job)(int) = (int (*)(int))dlsym(library, "run_job");
    if (run_job(round_number) != 0 || dlclose(library) != 0) exit(1);
    if (dlopen(path, RTLD_NOW | RTLD_NOLOAD)) {
        fprintf(stderr, "The library stayed loaded, so this proves nothing.\n");
        exit(1);
    }
    return unused;
}

int main(int count, char **arguments)
{
    if (count != 3) return 2;
    path = arguments[1];
    for (; round_number < atoi(arguments[2]); round_number++) {
        pthread_t thread;
        if (round_number % 2) one_round(NULL);
        else if (pthread_create(&thread, NULL, one_round, NULL) || pthread_join(thread, NULL)) return 1;
    }
    return 0;
}
