#include "connection/internal.h"
#include <stdio.h>
#include <stdlib.h>

bool ls_address_parse(const char *text, ls_address *address, ls_error *error) {
    if (!text || !*text)
        return LS_FAIL(error, LS_ERROR_INVALID, "no address was given; write it as host:port/room");
    if (strstr(text, "://"))
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "\"%s\": write the address as host:port/room, with the server's UDP port",
                       text);
    size_t host_bytes = *text == '[' ? strcspn(text, "]") + 1 : strcspn(text, ":/");
    if (*text == '[' ? !text[host_bytes - 1] || !strchr(":/", text[host_bytes])
                     : text[host_bytes] == ':' &&
                           text[host_bytes + 1 + strcspn(text + host_bytes + 1, ":/")] == ':')
        return LS_FAIL(error, LS_ERROR_INVALID,
                       "\"%s\": write an IPv6 address in brackets, as in [::1]:7777/room", text);
    if (!host_bytes || host_bytes >= sizeof address->host)
        return LS_FAIL(error, LS_ERROR_INVALID, "\"%s\" does not start with a host", text);
    *address = (ls_address){.port = LS_DEFAULT_PORT, .room = LS_DEFAULT_ROOM};
    memcpy(address->host, text, host_bytes);

    const char *rest = text + host_bytes;
    if (*rest == ':') {
        size_t digits = strspn(++rest, "0123456789");
        unsigned long port = digits && digits <= 5 ? strtoul(rest, NULL, 10) : 0;
        rest += digits;
        if (!port || port > UINT16_MAX || (*rest && *rest != '/'))
            return LS_FAIL(error, LS_ERROR_INVALID, "\"%s\": the port must be 1 to 65535", text);
        address->port = (uint16_t)port;
    }
    if (*rest && rest[1] &&
        snprintf(address->room, sizeof address->room, "%s", rest + 1) > LS_MAX_ROOM_NAME_BYTES)
        return LS_FAIL(error, LS_ERROR_INVALID, "a room's name has at most %d bytes",
                       LS_MAX_ROOM_NAME_BYTES);
    return true;
}
