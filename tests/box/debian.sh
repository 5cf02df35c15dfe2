#!/bin/sh
# Lays out Debian 12 in the folder $1, with every package that the box needs. It starts no service.
# It needs root and a mount namespace of its own: `unshare --mount --fork sh debian.sh FOLDER`.
set -eu
root=$1
mirror=${NOTGREEN_DEBIAN_MIRROR:-http://deb.debian.org/debian}

mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
cat > "$root/etc/dpkg/dpkg.cfg.d/quick" <<END
force-unsafe-io
path-exclude=/usr/share/doc/*
path-exclude=/usr/share/locale/*
END
debootstrap --variant=minbase bookworm "$root" "$mirror"

printf '#!/bin/sh\nexit 101\n' > "$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
mkdir -p "$root/etc/initramfs-tools/conf.d"
echo MODULES=list > "$root/etc/initramfs-tools/conf.d/small"
cp /etc/hosts "$root/etc/hosts"
mount -t proc proc "$root/proc"
inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }
inside apt-get install --yes --no-install-recommends \
    linux-image-cloud-amd64 initramfs-tools systemd systemd-sysv udev dbus dbus-user-session libpam-systemd \
    polkitd sudo openssh-server iproute2 iptables procps netbase tzdata tmux python3 python3-venv \
    docker.io podman crun uidmap slirp4netns fuse-overlayfs catatonit busybox-static s6 execline \
    nfs-kernel-server samba cifs-utils
printf '%s\n' virtio_pci virtio_blk ext4 >> "$root/etc/initramfs-tools/modules"
inside update-initramfs -u
inside apt-get clean
umount "$root/proc"
