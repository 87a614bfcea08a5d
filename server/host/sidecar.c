// Written by hand so that it works in a build without HTTP. In HTTP/1.0 an answer is never chunked,
// and ends with the connection.
#include "host/sidecar.h"

#include "base/buffer.h"
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define TIMEOUT_S 2
// A GameServer's annotations may have 256 KiB.
#define MAX_ANSWER_BYTES (1 << 20)

int ls_sidecar_read_answer(const char *text, json_t **answer) {
    const char *body = strstr(text, "\r\n\r\n");
    int status = body && strncmp(text, "HTTP/1.", 7) == 0 ? (int)strtol(text + 8, NULL, 10) : 0;
    if (answer)
        *answer = status == 200 ? json_loads(body, 0, NULL) : NULL;
    return status;
}

static int receive_answer(int connection, json_t **answer) {
    ls_buffer bytes = {0};
    char part[4096];
    for (ssize_t size;
         bytes.size < MAX_ANSWER_BYTES && (size = recv(connection, part, sizeof part, 0)) > 0;)
        ls_write_bytes(&bytes, part, (size_t)size);
    ls_write_text(&bytes, "");
    int status = ls_sidecar_read_answer((const char *)bytes.data, answer);
    ls_buffer_free(&bytes);
    return status;
}

int ls_sidecar_call(uint16_t port, const char *method_and_path, const char *body, json_t **answer) {
    if (answer)
        *answer = NULL;
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return 0;
    struct timeval timeout = {.tv_sec = TIMEOUT_S};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    ls_buffer request = {0};
    ls_write_format(&request,
                    "%s HTTP/1.0\r\nHost: localhost:%u\r\nContent-Type: application/json\r\n"
                    "Content-Length: %zu\r\n\r\n%s",
                    method_and_path, port, strlen(body), body);
    int status = 0;
    if (connect(connection, (const struct sockaddr *)&address, sizeof address) == 0 &&
        send(connection, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size)
        status = receive_answer(connection, answer);
    close(connection);
    ls_buffer_free(&request);
    return status;
}
