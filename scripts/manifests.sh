#!/usr/bin/env bash
# Checks docker/'s compose file with Compose, and its manifests with a real Kubernetes API server.
# The Fleet needs Agones' definitions: pass the install.yaml of an Agones release.
source scripts/common.sh

TOOLS=(docker-compose etcd kube-apiserver kubectl)
CONDA_PACKAGES=(docker-compose etcd kubernetes-server kubernetes-client)

[[ $# == 0 || -f $1 ]] || die "manifests takes the path of Agones' install.yaml, not '$1'"
need manifests
PATH=$PATH:$PWD/build/cluster/bin
if ! hash "${TOOLS[@]}" 2>/dev/null; then
    command -v micromamba >/dev/null ||
        die "put ${TOOLS[*]} on PATH, or micromamba, which installs them from conda-forge"
    say "Installing ${CONDA_PACKAGES[*]} in build/cluster"
    quietly micromamba create -y -p "$PWD/build/cluster" -c conda-forge "${CONDA_PACKAGES[@]}"
fi

AGONES_INSTALL=${1:-} PYTHONPATH=tests/support /usr/bin/python3 -B tests/deploy/manifests.py -v
