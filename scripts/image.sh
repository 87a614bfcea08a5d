#!/usr/bin/env bash
# Builds docker/Dockerfile with buildah, which needs no daemon, and plays a match in the image.
# The base is a minimal Debian 12 from debootstrap, so no registry is needed either.
source scripts/common.sh

if ((EUID != 0)); then
    as_root "$0"
    exit
fi
need image

# Outside the checkout, since these files belong to root.
store=/var/cache/lockstep-image
buildah=(buildah --root "$store/storage" --runroot "$store/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot

if ! "${buildah[@]}" inspect --type image localhost/lockstep-base >/dev/null 2>&1; then
    say "Making the base image"
    base=$("${buildah[@]}" from scratch)
    root=$("${buildah[@]}" mount "$base")
    quietly debootstrap --variant=minbase bookworm "$root"
    rm -f "$root"/var/cache/apt/archives/*.deb
    quietly "${buildah[@]}" commit --rm "$base" localhost/lockstep-base
fi

say "Building the image"
# The OCI format has no place for a health check.
quietly "${buildah[@]}" build --format docker --pull-never --file docker/Dockerfile \
    --build-arg BASE=localhost/lockstep-base --tag localhost/lockstep .

quietly "${buildah[@]}" rmi --prune

say "Hosting and verifying a match in it"
BUILDAH=$(printf '%s\n' "${buildah[@]}") PYTHONPATH=tests/support \
    /usr/bin/python3 -B tests/deploy/image.py
