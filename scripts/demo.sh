#!/usr/bin/env bash
# Hosts arena with bots, then verifies the recording with another worker count.
source scripts/common.sh

BOTS=8
SHORT_MATCH_TICKS=150

bin=${LOCKSTEP_PROGRAMS:-build/demo/bin}
if [[ -z ${LOCKSTEP_PROGRAMS:-} ]]; then
    need build
    build demo
fi
mkdir -p recordings build/demo
folder=$(mktemp -d "recordings/demo-$(date +%Y%m%d-%H%M%S)-XXX")
events=$folder/events.jsonl

server='' bots='' wasm_build=''
# shellcheck disable=SC2086 # An empty id must vanish.
trap 'kill -- $bots $server $wasm_build 2>/dev/null || true' EXIT

# event_member EVENT KEY: that member of the server's first such event.
event_member() {
    sed -nE "/\"event\": ?\"$1\"/{s/.*\"$2\": ?\"?([^\",}]*).*/\1/p;q}" "$events"
}

start_server() {
    : >"$events"
    "$bin/lockstep" serve --json --game arena --workers 2 --key-file build/demo/server.key \
        --port "${LOCKSTEP_PORT:-0}" --http-port "${LOCKSTEP_HTTP_PORT:-0}" \
        --record "$folder" "$@" >"$events" &
    server=$!
    until [[ -n $(event_member listening port) ]]; do
        kill -0 "$server" 2>/dev/null || die "the server did not start"
        sleep 0.05
    done
    address=127.0.0.1:$(event_member listening port)
}

play_short_match() {
    start_server --players "$BOTS" --ticks "$SHORT_MATCH_TICKS"
    say "Hosting $SHORT_MATCH_TICKS ticks of arena for $BOTS bots at $address, with 2 workers"
    "$bin/lockstep-client" bots "$address" --count "$BOTS"
    kill -INT "$server"
}

# The server looks for the game's .wasm file at each request, so nobody waits for this.
offer_prediction() {
    [[ -z ${LOCKSTEP_PROGRAMS:-} ]] || return 0
    if ! have cross wasm; then
        echo "  To make the page predict, run this once:   ./dev cross wasm"
        return
    fi
    set -m # A process group of its own, to end it whole.
    nice -n 19 scripts/cross.sh wasm </dev/null &>build/demo/wasm.log &
    wasm_build=-$!
    set +m
    [[ -e build/wasm/package/games/arena.wasm ]] ||
        echo "  A page that you load once arena.wasm is built will predict (see build/demo/wasm.log)."
}

play_until_interrupted() {
    start_server
    "$bin/lockstep-client" bots "$address" --count "$BOTS" >/dev/null &
    bots=$!
    say "Hosting arena with $BOTS bots and 2 workers"
    cat <<END

  Play in a browser:   http://127.0.0.1:$(event_member listening http_port)/
  or in a terminal:    $bin/lockstep-client play $address

END
    offer_prediction
    echo "Press Ctrl-C to end the match and verify its recording."
    trap : INT # The terminal sends it to the server too, which closes the recording.
    wait "$server" || true
    trap - INT
}

if [[ -t 0 && -t 1 ]]; then play_until_interrupted; else play_short_match; fi
wait "$server" || die "the server failed"
server=''

recording=$(event_member room_ended recording)
live_hash=$(event_member room_ended hash)
[[ -n $recording ]] || die "no match was played"
say "The match ended at tick $(event_member room_ended ticks) with the hash $live_hash"
say "Simulating it again from its inputs, with 1 worker"
"$bin/lockstep" verify --workers 1 "$recording"
printf '\nWatch it:  %q replay %q\n' "$bin/lockstep" "$recording"
