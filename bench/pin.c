// Runs a command on one core, and writes what its whole process used to descriptor 3 as JSON.
//
//   cc -O2 -o pin pin.c && ./pin NTH_CORE COMMAND [ARGUMENT...] 3>usage.json
//
// NTH_CORE counts from 0 among the cores that this process may use.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int keep_to_core(int nth) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = 0, seen = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, &cores) && seen++ != nth) CPU_CLR(core, &cores);
  return sched_setaffinity(0, sizeof cores, &cores);
}

static long microseconds(struct timeval time) { return time.tv_sec * 1000000L + time.tv_usec; }

int main(int argc, char **argv) {
  if (argc < 3) return fprintf(stderr, "usage: pin NTH_CORE COMMAND [ARGUMENT...]\n"), 2;
  if (keep_to_core(atoi(argv[1]))) return perror("no such core"), 1;
  // Each dies with its parent, so an interrupted benchmark leaves no load running.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[2], argv + 2);
    return perror(argv[2]), 127;
  }
  int status;
  struct rusage used;
  if (wait4(child, &status, 0, &used) < 0) return perror("wait"), 1;
  dprintf(3, "{\"cpuUs\":%ld,\"peakBytes\":%ld}\n",
          microseconds(used.ru_utime) + microseconds(used.ru_stime), used.ru_maxrss * 1024);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
