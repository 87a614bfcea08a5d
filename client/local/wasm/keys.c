// What a room asks of secure/keys.h. WebAssembly has no libsodium, and a local room has no secret:
// its only clients are in the same program. So a resume token is just its claim and the match's id.
#include "secure/keys.h"

#include "base/reader.h"

#define CLAIM_BYTES 5

void ls_secure_wipe(void *bytes, size_t size) { memset(bytes, 0, size); }

void ls_resume_token_make(const ls_key *resume_key LS_UNUSED, ls_bytes match, ls_resume_claim claim,
                          uint8_t token[LS_RESUME_TOKEN_BYTES]) {
    LS_ASSERT(match.size == LS_RESUME_TOKEN_BYTES - CLAIM_BYTES);
    token[0] = claim.seat;
    ls_store_le(token + 1, claim.occupancy, 4);
    memcpy(token + CLAIM_BYTES, match.data, match.size);
}

bool ls_resume_token_check(const ls_key *resume_key LS_UNUSED, ls_bytes match, ls_bytes token,
                           ls_resume_claim *claim) {
    if (token.size != CLAIM_BYTES + match.size ||
        memcmp(token.data + CLAIM_BYTES, match.data, match.size) != 0)
        return false;
    *claim = (ls_resume_claim){token.data[0], (uint32_t)ls_load_le(token.data + 1, 4)};
    return true;
}
