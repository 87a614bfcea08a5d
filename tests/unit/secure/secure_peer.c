// One end of an encrypted connection on standard input and output, for noise_interop_test.py.
// Each line is a channel and a message in hex. It echoes every message on its own channel.
#include "secure/secure.h"

#include <sodium.h>
#include <stdio.h>

#define VERSION 7

static void print_line(int channel, ls_bytes message) {
    printf("%d ", channel);
    for (size_t i = 0; i < message.size; i++)
        printf("%02x", message.data[i]);
    printf("\n");
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    ls_buffer out = {0}, sealed = {0};
    ls_server_keys keys;
    ls_server_keys_generate(&keys);
    bool client = argc > 1 && strcmp(argv[1], "client") == 0;
    ls_secure *secure =
        client ? ls_secure_client(VERSION, NULL, &out) : ls_secure_server(VERSION, &keys);
    print_line(0, client ? ls_buffer_bytes(&out) : ls_key_bytes(&keys.public_key));
    char line[4096];
    ls_secure_result result = LS_SECURE_IGNORED;
    while (result != LS_SECURE_FAILED && fgets(line, sizeof line, stdin)) {
        uint8_t bytes[sizeof line / 2];
        ls_bytes message = {bytes, 0};
        ls_channel channel = (ls_channel)(line[0] - '0');
        (void)sodium_hex2bin(bytes, sizeof bytes, line + 2, strlen(line + 2), "\n", &message.size,
                             NULL);
        result = ls_secure_receive(secure, channel, message, &out, NULL);
        if (result == LS_SECURE_MESSAGE)
            print_line((int)channel,
                       ls_secure_seal(secure, channel, ls_buffer_bytes(&out), &sealed));
        else if (result == LS_SECURE_ESTABLISHED && client)
            print_line(0, ls_key_bytes(ls_secure_server_key(secure)));
        else
            print_line(0, ls_buffer_bytes(&out));
    }
    ls_secure_destroy(secure);
    ls_buffer_free(&out);
    ls_buffer_free(&sealed);
    return 0;
}
