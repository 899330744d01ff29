#!/usr/bin/env bash
# Makes the image localhost/debian-python with debootstrap, for a machine that can pull none. Run it as root.
# It trusts this machine's certificates, and has the PyTorch wheel of constraints.txt if PIP_FIND_LINKS holds it.
set -euo pipefail
cd "$(dirname "$0")/../.."
podman image exists localhost/debian-python && exit
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

debootstrap --variant=minbase --include=python3-venv,libseccomp2,ca-certificates bookworm "$root"
chroot "$root" python3 -m venv /opt/python
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
mkdir "$root/wheels"
find "${PIP_FIND_LINKS:-$root/wheels}/" -name "$(sed -n 's/^torch==/torch-/p' constraints.txt)*.whl" -exec cp {} "$root/wheels" \;
printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\nfind-links = /wheels\n' > "$root/etc/pip.conf"
rm -rf "$root"/var/cache/apt/archives/*.deb
tar -C "$root" -c . | podman import --change 'ENV PATH=/opt/python/bin:/usr/sbin:/usr/bin:/sbin:/bin' - localhost/debian-python
