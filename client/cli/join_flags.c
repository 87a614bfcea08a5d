#include "cli/join_flags.h"

#include <stdlib.h>
#include <string.h>

// People write both 20 and 0.2. Less than one percent needs its sign: 0.5%.
static bool read_loss(const char *text, double *share, ls_error *error) {
    char *end;
    double number = strtod(text, &end);
    bool has_sign = strcmp(end, "%") == 0;
    if (end == text || (*end && !has_sign) || !(number >= 0 && number <= 100))
        return LS_FAIL(error, LS_ERROR_INVALID, "--loss takes 0 to 100 percent, not '%s'", text);
    *share = has_sign || number >= 1 ? number / 100 : number;
    return true;
}

bool ls_join_options(const ls_join_flags *flags, const char *address, ls_client_options *options,
                     ls_error *error) {
    *options = ls_client_defaults();
    options->address = address;
    options->name = flags->name;
    options->server_key = flags->server_key;
    options->token = flags->token;
    options->mtu = (uint32_t)flags->mtu;
    options->impairment.lag_ms = (uint32_t)flags->lag_ms;
    options->impairment.jitter_ms = (uint32_t)flags->jitter_ms;
    if (flags->connect_timeout_s > 0)
        options->connect_timeout_ms = (uint32_t)(flags->connect_timeout_s * 1000);
    if (flags->reconnect_given)
        options->reconnect_timeout_ms = (uint32_t)(flags->reconnect_timeout_s * 1000);
    return !flags->loss || read_loss(flags->loss, &options->impairment.loss, error);
}
