#!/bin/bash
# Succeeds if the server in this container answers /healthz with 200. It speaks plain HTTP.
set -eu
exec 3<>"/dev/tcp/127.0.0.1/${LOCKSTEP_HTTP_PORT:-7780}"
printf 'GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n' >&3
read -r -t 2 _ status _ <&3
[[ $status == 200 ]]
