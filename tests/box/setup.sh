#!/bin/sh
# Run inside the new Debian, with the wheels that notgreen needs in /wheels and an SSH key in /key.pub.
set -eu

echo box > /etc/hostname
printf '127.0.0.1 localhost box\n127.0.0.2 nfs-server\n127.0.0.3 smb-server\n' > /etc/hosts
: > /etc/resolv.conf
echo 'LANG=C.UTF-8' > /etc/default/locale
systemd-machine-id-setup

# `demo` is the ordinary user, and has no sudo. The captured homes were written under that name.
useradd --create-home --uid 1000 --shell /bin/bash --groups docker demo
useradd --create-home --uid 1001 --shell /bin/bash openclaw
chmod 700 /home/openclaw
for home in /root /home/demo /home/openclaw; do
    install -D -m 600 /key.pub "$home/.ssh/authorized_keys"
    chown -R --reference="$home" "$home/.ssh"
done

cat > /etc/systemd/system/address.service <<END
[Unit]
Description=The address to which qemu forwards SSH
Before=ssh.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'modprobe virtio_net && ip address add 10.0.2.15/24 dev eth0 && ip link set eth0 up'
[Install]
WantedBy=multi-user.target
END
systemctl enable address

mkdir -p /srv/nfs/agents /srv/smb/agents /mnt/nfs /mnt/smb
chown -R demo: /srv/nfs /srv/smb
echo '/srv/nfs 127.0.0.0/8(rw,fsid=0,no_subtree_check)' > /etc/exports
printf '[nfsd]\ngrace-time=10\nlease-time=10\n' > /etc/nfs.conf
cat > /etc/samba/smb.conf <<END
[global]
map to guest = Bad User
load printers = no
disable netbios = yes
[share]
path = /srv/smb
guest ok = yes
read only = no
force user = demo
END
echo '/dev/vda / ext4 defaults 0 0' > /etc/fstab

# Each test starts the servers that it needs, since every one costs minutes of emulated booting.
systemctl disable docker.service containerd.service nfs-server smbd nmbd samba-ad-dc
systemctl --quiet disable podman.service podman-restart.service podman-auto-update.service || true
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_reap.service \
    getty@tty1.service serial-getty@ttyS0.service
rm -f /etc/update-motd.d/*

python3 -m venv /opt/notgreen
/opt/notgreen/bin/pip install --quiet --no-index /wheels/*.whl
ln -s /opt/notgreen/bin/notgreen /usr/local/bin/notgreen
rm -r /wheels /key.pub
systemd-hwdb update
ldconfig
touch /etc/.updated /var/.updated
