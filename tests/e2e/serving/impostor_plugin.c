// A library under the name of libwebsockets' libuv plugin. It says so when it is loaded.
#include <stdio.h>

__attribute__((constructor)) static void announce(void) {
    (void)fputs("impostor loaded\n", stderr);
}
