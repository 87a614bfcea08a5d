# shellcheck shell=bash
# shellcheck disable=SC2154 # engines.sh sets `cache`.
# The C# library: packs it for Unity and NuGet in build/engines/csharp, then tests and measures it.

DOTNET_SDK=dotnet-sdk=8

install_dotnet() {
    export DOTNET_ROOT=$cache/dotnet/lib/dotnet
    if [[ ! -x $DOTNET_ROOT/dotnet ]]; then
        command -v micromamba >/dev/null ||
            die "the C# library needs micromamba, which installs .NET from conda-forge;" \
                "put it on PATH, or put ${DOTNET_SDK/=/ } in $DOTNET_ROOT"
        say "Installing $DOTNET_SDK in $cache/dotnet"
        quietly micromamba create -y -p "$cache/dotnet" -c conda-forge "$DOTNET_SDK"
    fi
    # No network, no server that outlives a build, and nothing in the user's home folder.
    export PATH=$DOTNET_ROOT:$PATH DOTNET_CLI_HOME=$cache/dotnet/home DOTNET_NOLOGO=1 \
        DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 \
        DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 \
        MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
}

pack_csharp() {
    local out=$PWD/build/engines/csharp version
    local unity=$out/com.lockstep.client
    version=$(sed -n 's/^#define LS_VERSION "\(.*\)"/\1/p' shared/include/lockstep/common.h)
    say "Packing the C# library in build/engines/csharp"
    rm -rf "$out"
    mkdir -p "$unity"
    third_party_licences >"$unity/THIRD_PARTY.txt"
    python3 -B scripts/engines/unity_package.py "$unity" "$version" "${NATIVE[@]}"
    # It has no dependency, so any folder will do as the only source of packages.
    quietly dotnet pack client/csharp/Lockstep.Client.csproj --source "$out" --output "$out" \
        --artifacts-path "$out/artifacts" "-p:Version=$version" "-p:UnityPackage=$unity"
}

need csharp
install_dotnet
native lockstep_client_library
pack_csharp
run_engine_tests tests/engines/csharp/csharp_test.py
say "Measuring a read of 10,000 positions"
PYTHONPATH=tests/support LOCKSTEP_BUILD=$BUILD /usr/bin/python3 -B tests/engines/csharp/bench.py
say "The Unity package and the NuGet package are in build/engines/csharp"
