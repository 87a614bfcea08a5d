// Short forms of local play's calls, for the game `scouts`. Each fails the test on an error.
#ifndef LS_TESTS_LOCAL_RIG_H
#define LS_TESTS_LOCAL_RIG_H

#include "games/scouts/scouts.h"
#include "support/test.h"
#include <lockstep/local.h>
#include <lockstep/world.h>

extern const ls_game ls_game_module;

enum { UNSEEN = INT32_MIN };

ls_local_options stepped(uint32_t players);
ls_local *create(ls_local_options options);
// The client has joined on return, unless its link has lag. `options` may be NULL.
ls_client *join(ls_local *local, const ls_client_options *options);
void step(ls_local *local, uint32_t ticks);
void walk(ls_client *client, int move);
// With an `x` of UNSEEN if the client does not see it.
Scout scout_seen_by(ls_client *client, int seat);
Scout true_scout(ls_local *local, int seat);
ls_client_field field_of(ls_client *client, const char *type, const char *path);
void assert_refused(ls_local_options options, const char *cause);

#endif
