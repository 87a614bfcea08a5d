// A game's types as C# source, for the library in client/csharp.
#ifndef LS_CLI_CSHARP_H
#define LS_CLI_CSHARP_H

#include "schema/schema.h"

// With a NULL `name_space`, the game's name gives it.
bool ls_write_csharp(const ls_schema *schema, const char *name_space, ls_buffer *out,
                     ls_error *error);

#endif
