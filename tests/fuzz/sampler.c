// The harnesses' second game. It asks for all that medley does without: data, teams, a join value,
// a link hook, rewinds, prediction and interest areas. Its rules too hold for any values.
#define LS_GAME_ID sampler
#include <lockstep/game.h>

LS_ENUM(Tool, spade, long_rope, lamp);
LS_STRUCT(Site, (text(7), name), (enum(Tool), tool), (vec2, at), (u8, depth, LS_DEFAULT(2)));
LS_DATA(Sites, (span(nested(Site)), sites));
LS_DATA_WITH(Seams, LS_HIDDEN | LS_OPTIONAL, (u32, bonus, LS_DEFAULT(7)), (span(u16), yields));
LS_SETTINGS(Rules, (u8, units, LS_RANGE(0, 100), LS_DEFAULT(3)), (enum(Tool), tool),
            (list(nested(Site), 2), extra), (array(f32, 2), wind), (u64, prize), (bool, night));
LS_STRUCT(Kit, (enum(Tool), tool), (u8, rank, LS_RANGE(0, 9)), (text(5), motto));
LS_INPUT(Stick, (i8, move, LS_RANGE(-1, 1), LS_DECAYS(3)), (bool, fire),
         (fixed, seen, LS_REWIND(4)));
LS_ORDER(Dig, (entity, target), (enum(Tool), tool), (fixed, seen, LS_REWIND(4)));
LS_COMPONENT(Place, (vec2, at, LS_HINT("position"), LS_STEP(LS_FIXED(0.25))));
LS_COMPONENT(Miner, (u8, player, LS_OWNER), (nested(Kit), kit), (u32, gold, LS_OWNER_ONLY));
LS_COMPONENT_WITH(Spark, LS_ENABLEABLE, (entity, from), (u8, age));
LS_COMPONENT(Fog, (u8, teams, LS_SEEN_BY));
LS_SINGLETON(Tally, (u32, digs), (u32, lost_links));
LS_PREDICTED_NOTICE(Struck, (entity, miner, LS_KEY), (vec2, at));
LS_RESULT(Outcome, (u32, digs));

static void start(ls_context *cx) {
    const Sites *sites = LS_READ_SINGLETON(cx, Sites);
    for (uint32_t i = 0; i < LS_READ_SINGLETON(cx, Rules)->units; i++) {
        ls_vec2 at = i < sites->sites.count ? sites->sites.items[i].at
                                            : ls_vec2_of((ls_fixed)i * LS_FIXED(1), 0);
        LS_SPAWN(cx, LS_VALUE(Place, at), LS_VALUE(Fog, (uint8_t)(i % 3 + 1)));
    }
}

static void join(ls_context *cx, ls_player player) {
    LS_SPAWN(cx, LS_DEFAULTS(Place), LS_VALUE(Miner, player, *LS_JOIN_VALUE(cx, Kit)));
}

static void change_link(ls_context *cx, ls_player player LS_UNUSED, bool connected) {
    LS_WRITE_SINGLETON(cx, Tally)->lost_links += !connected;
}

static void finish(ls_context *cx, void *result) {
    ((Outcome *)result)->digs = LS_READ_SINGLETON(cx, Tally)->digs;
}

LS_SYSTEM(walk, (read, Miner, miner), (write, Place, place), (send, Struck), (predicted)) {
    const Stick *stick = LS_INPUT_OF(cx, Stick, miner->player);
    place->at.x = (ls_fixed)((uint32_t)place->at.x + (uint32_t)(stick->move * LS_FIXED(0.7)));
    if (stick->fire) {
        LS_SPAWN(cx, LS_VALUE(Place, place->at), LS_VALUE(Spark, self));
        ls_notify(cx, LS_VALUE(Struck, self, place->at));
    }
}

LS_SYSTEM(fade, (write, Spark, spark), (predicted)) {
    if (++spark->age > 2)
        ls_destroy(cx, self);
}

LS_TASK(obey, (read_singleton, Seams, seams), (write_singleton, Tally, tally)) {
    LS_FOR_EACH_ORDER(cx, Dig, dig, sender) {
        tally->digs += seams->bonus + dig->tool + sender;
    }
}

static const char sites_csv[] = "name,tool,at.x,at.y\npit,spade,1.5,2\nwell,long rope,-30,0.25\n";

static const ls_data_file default_data[] = {{NULL, "sites.csv", sites_csv, sizeof sites_csv - 1},
                                            {0}};

LS_GAME(.name = "sampler", .rules_version = 1, .max_players = 3, .hints = "max_area=64",
        .start = start, .join = join, .finish = finish,
        LS_TYPES(Rules, Stick, Dig, Sites, Fog, Outcome), LS_SYSTEMS(walk, fade, obey),
        .join_type = &Kit_type, .teams = 2, .link = change_link, .default_data = default_data);
