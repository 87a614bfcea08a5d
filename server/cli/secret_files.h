// Secrets come from files or the environment, never from a flag, which other users can see.
// No error quotes one.
#ifndef LS_CLI_SECRET_FILES_H
#define LS_CLI_SECRET_FILES_H

#include "secure/keys.h"

#define LS_JOIN_KEY_VARIABLE "LOCKSTEP_JOIN_KEY"
#define LS_JOIN_KEY_FILE_VARIABLE "LOCKSTEP_JOIN_KEY_FILE"
#define LS_ADMIN_TOKEN_VARIABLE "LOCKSTEP_ADMIN_TOKEN"
#define LS_WEBHOOK_VARIABLE "LOCKSTEP_WEBHOOK"
#define LS_WEBHOOK_KEY_VARIABLE "LOCKSTEP_WEBHOOK_KEY"

// The text of the file at `path`, or where that is NULL of the variable, without the white space
// around it. It stays empty if neither is given, and a zero follows it.
bool ls_secret_read(const char *path, const char *variable, size_t least_bytes, ls_buffer *secret,
                    ls_error *error);
void ls_secret_free(ls_buffer *secret);

bool ls_key_file_read(const char *path, ls_server_keys *keys, ls_error *error);
// `flags` are those of ls_write_file. Only the owner may read it.
bool ls_key_file_write(const char *path, const ls_server_keys *keys, uint32_t flags,
                       ls_error *error);

#endif
