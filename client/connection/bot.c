#include "connection/bot.h"

#include "connection/internal.h"
#include <lockstep/random.h>

enum {
    // On average. A stick that changed on every tick would take the bot nowhere.
    UPDATES_AN_INPUT_IS_HELD = 8,
    UPDATES_BETWEEN_ORDERS = 15,
    MOST_NAMED = 256,      // Entities that one order may choose from.
    MOST_LOOKED_AT = 4096, // In the search for the bot's own.
    UNRANGED_REACH = 32    // Where a wide integer has no range, orders stay this near to zero.
};

static uint32_t roll(ls_bot *bot, uint32_t sides) {
    bot->random = ls_mix64(bot->random + 1);
    return (uint32_t)(bot->random % sides);
}

// One of the types that pass, drawn evenly, or NULL if none does.
static const ls_layout *draw_type(ls_bot *bot, const ls_schema *schema,
                                  bool (*passes)(const ls_layout *layout)) {
    const ls_layout *chosen = NULL;
    for (uint32_t id = 0, seen = 0; id < schema->type_count; id++)
        if (passes(&schema->types[id]) && roll(bot, ++seen) == 0)
            chosen = &schema->types[id];
    return chosen;
}

static bool is_order(const ls_layout *layout) { return layout->role == LS_ROLE_ORDER; }

static const ls_column *owner_column(const ls_layout *layout) {
    for (uint32_t i = 0; i < layout->column_count; i++)
        if (layout->columns[i].member->is_owner)
            return &layout->columns[i];
    return NULL;
}

static bool is_owned(const ls_layout *layout) {
    return layout->role == LS_ROLE_COMPONENT && owner_column(layout);
}

// A run of the bot's own entities, or of anyone's in a game without owners.
static uint32_t select_entities(ls_bot *bot, ls_client *client, ls_entity selection[MOST_NAMED]) {
    const ls_layout *owned = draw_type(bot, ls_session_schema(client->session), is_owned);
    int player = ls_client_get_status(client).player;
    uint32_t total, count = 0;
    const ls_entity *entities = ls_client_entities(client, &total);
    uint32_t first = total ? roll(bot, total) : 0;
    ls_buffer value = {0};
    for (uint32_t i = 0; i < ls_min_u32(total, MOST_LOOKED_AT) && count < MOST_NAMED; i++) {
        ls_entity entity = entities[(first + i) % total];
        if (!owned ||
            (ls_client_get(client, entity, owned->type, ls_reuse(&value, owned->native_size)) &&
             value.data[owner_column(owned)->native_offset] == player))
            selection[count++] = ls_client_server_entity(client, entity);
    }
    ls_buffer_free(&value);
    return count;
}

static void give_order(ls_bot *bot, ls_client *client, const ls_layout *order) {
    ls_entity selection[MOST_NAMED];
    uint32_t selected =
        order->content & LS_HAS_ENTITIES ? select_entities(bot, client, selection) : 0;
    uint8_t packed[LS_MAX_INPUT_BYTES];
    ls_value_random(order, &bot->random, selection, selected, packed);
    for (const ls_column *column = order->columns; column < order->columns + order->column_count;
         column++) {
        const ls_member *member = column->member;
        if (member->shape == LS_SHAPE_SINGLE && !member->has_range && member->kind == LS_KIND_I32)
            ls_scalar_store(member->kind, packed + column->offset,
                            (int64_t)roll(bot, 2 * UNRANGED_REACH) - UNRANGED_REACH);
    }
    ls_session_order(client->session, order, packed, NULL);
}

static void hold_something(ls_bot *bot, ls_client *client) {
    const ls_layout *input = ls_session_schema(client->session)->input;
    uint8_t packed[LS_MAX_HELD_BYTES];
    if (!input)
        return;
    ls_value_random(input, &bot->random, NULL, 0, packed);
    ls_session_hold(client->session, packed, NULL);
}

static void on_joined(void *user, ls_client *client) {
    ls_bot *bot = user;
    bot->seated |= ls_client_get_status(client).player >= 0;
    hold_something(bot, client);
}

static void on_updated(void *user, ls_client *client, uint64_t tick) {
    ls_bot *bot = user;
    if (bot->camera.side > 0)
        ls_bot_camera_move(&bot->camera, client, tick);
    if (roll(bot, UPDATES_AN_INPUT_IS_HELD) == 0)
        hold_something(bot, client);
    if (roll(bot, UPDATES_BETWEEN_ORDERS) == 0) {
        const ls_layout *order = draw_type(bot, ls_session_schema(client->session), is_order);
        if (order)
            give_order(bot, client, order);
    }
}

void ls_bot_start(void *bot, ls_client *client) {
    if (((ls_bot *)bot)->camera.side > 0)
        ls_bot_camera_start(client);
}

ls_client_callbacks ls_bot_callbacks(void) {
    return (ls_client_callbacks){.joined = on_joined, .updated = on_updated};
}
