// The app of the cluster checks. The lab's node is too slow for a JVM, so this stands in for a busy
// Spring Boot service: it reads the same variables, logs the same lines, and uses every wait in full.
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static atomic_bool draining;
static int listener;

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static void spawn(void *(*work)(void *), intptr_t argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, (void *)argument) == 0) pthread_detach(thread);
}

// The checks send short GETs, one at a time, so one read is one request.
static void *serve(void *argument) {
  int connection = (intptr_t)argument;
  char request[4096] = {0};
  while (read(connection, request, sizeof request - 1) > 0) {
    int last = draining;
    const char *status = strstr(request, "GET /actuator/shutdown ") ? "405 Method Not Allowed" : "200 OK";
    dprintf(connection, "HTTP/1.1 %s\r\nContent-Length: 3\r\n%s\r\nok\n", status,
            last ? "Connection: close\r\n" : "");
    if (last) break;
  }
  close(connection);
  return NULL;
}

static void *accept_all(void *unused) {
  while (!draining) {
    int connection = accept(listener, NULL, NULL);
    if (connection >= 0) spawn(serve, connection);
  }
  return unused;
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  // Like a JVM: SIGTERM and SIGINT start the shutdown, and SIGQUIT does not.
  signal(SIGQUIT, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigaddset(&stop, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop, NULL);

  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(8080)};
  listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 512)) {
    perror("port 8080");
    return 1;
  }
  spawn(accept_all, 0);
  puts("Started");

  int received;
  sigwait(&stop, &received);
  puts("Stopping");
  if (strcmp(setting("SERVER_SHUTDOWN"), "graceful") == 0) {
    puts("Commencing graceful shutdown. Waiting for active requests to complete");
    draining = 1;
    shutdown(listener, SHUT_RDWR);
    sleep(atoi(setting("SPRING_LIFECYCLE_TIMEOUTPERSHUTDOWNPHASE")));
    puts("Graceful shutdown complete");
  }
  if (strcmp(setting("SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATION"), "true") == 0) {
    sleep(atoi(setting("SPRING_TASK_EXECUTION_SHUTDOWN_AWAITTERMINATIONPERIOD")));
  }
  puts("Stopped");
  return 128 + received;
}
