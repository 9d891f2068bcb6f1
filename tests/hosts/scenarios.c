/* C hosts that exit or fork at awkward moments. The first argument names the scenario. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define main example_main
#include "../../examples/c/main_job.c"
#undef main

enum { THREADS = 4, EXIT_CODE = 42 };

static atomic_int products;

static int multiply_until_refused(void)
{
    uint64_t gpu, a, b, c;
    TRY(mooring_instance_open(MOORING_DEVICE_DEFAULT, NULL, &gpu));
    TRY(mooring_buffer_allocate(gpu, FLOAT, HEIGHT * WIDTH, 0, 0, &a, NULL));
    TRY(mooring_buffer_allocate(gpu, FLOAT, WIDTH * RANK, 0, 0, &b, NULL));
    for (int round = 0;; round++) {
        TRY(mooring_buffer_allocate(gpu, FLOAT, HEIGHT * RANK, 0, 0, &c, NULL));
        TRY(multiply(gpu, a, b, c));
        TRY(mooring_release(c));
        if (round % 16 == 0) TRY(mooring_instance_synchronize(gpu, NULL));
        if (round == 0) products++;
    }
}

/* It keeps calling to the very end, as a thread that knows nothing of the exit would. */
static void *work(void *unused)
{
    while (multiply_until_refused() == MOORING_STATUS_EXITING) usleep(50);
    const char *message;
    mooring_last_error(&message);
    fprintf(stderr, "%s\n", message);
    _exit(1);
    return unused;
}

/* Returns from main once every thread computes or, for an odd seed, while they may still be starting cuBLAS. */
static int exit_while_busy(int seed)
{
    uint64_t gpu;
    TRY(mooring_instance_open(MOORING_DEVICE_DEFAULT, NULL, &gpu));
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) != 0) return 1;
    }
    while (seed % 2 == 0 && products < THREADS) usleep(100);
    usleep(seed * 7919 % 100000);
    return EXIT_CODE;
}

static int is_refused_as_forked(int status)
{
    const char *message;
    mooring_last_error(&message);
    return status == MOORING_STATUS_FORKED && strstr(message, "forked");
}

static int fork_after_use(void)
{
    uint64_t gpu, other;
    TRY(mooring_instance_open(MOORING_DEVICE_DEFAULT, NULL, &gpu));
    TRY(compute(gpu, 1));
    pid_t child = fork();
    if (child == 0) {
        int refused = is_refused_as_forked(compute(gpu, 2)) && is_refused_as_forked(mooring_release(gpu)) &&
                      is_refused_as_forked(mooring_instance_open(MOORING_DEVICE_DEFAULT, NULL, &other));
        exit(refused ? EXIT_CODE : 1);
    }
    int ending;
    if (waitpid(child, &ending, 0) != child || !WIFEXITED(ending) || WEXITSTATUS(ending) != EXIT_CODE) {
        fprintf(stderr, "The child's wait status is %#x.\n", ending);
        return 1;
    }
    return compute(gpu, 3);
}

int main(int count, char **arguments)
{
    if (count == 3 && strcmp(arguments[1], "exit") == 0) return exit_while_busy(atoi(arguments[2]));
    return count == 2 && strcmp(arguments[1], "fork") == 0 ? fork_after_use() : 2;
}
