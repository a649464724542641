echo '@ lossless-host 1'
echo "name $(uname -n)"
echo "release $(uname -r)"
echo "root ${root:-no}"
for tool in mlnx_qos dcb cma_roce_tos cma_roce_mode; do
	have "$tool" && echo "tool $tool"
done
pgrep -x lldpad >/dev/null 2>&1
echo "lldpad $?"
pgrep -f '^[^ ]*nic-configuration-daemon( |$)' >/dev/null 2>&1 && echo 'operator yes'
if have systemctl; then
	echo "enabled $(systemctl is-enabled lossless-roce.service 2>/dev/null)"
	systemctl is-failed lossless-roce.service >/dev/null 2>&1 && echo 'failed yes'
fi

for name; do
	cd "/sys/class/net/$name" 2>/dev/null || continue
	printf '@ net %s\n' "$name"
	grep -s -H . mtu flags speed phys_port_name ecn/roce_[nr]p/* ecn/roce_[nr]p/enable/* \
		device/device device/numa_node device/sriov_numvfs device/roce_enable \
		device/current_link_speed device/max_link_speed device/current_link_width device/max_link_width
	printf 'rdma %s\n' device/infiniband/*
	[ -d bonding_slave ] && link bond master && grep -s -H . master/mtu
	link pci device
	if [ -d ecn ]; then
		echo 'cc sysfs'
	else
		(cd "/sys/kernel/debug/mlx5/$v" 2>/dev/null && grep -s -H . cc_params/*)
	fi
	if [ -e device/physfn ]; then
		echo 'vf yes'
	else
		addresses="$addresses $v"
		qos "$name" dcbx ets app buffer
	fi
	run ethtool "$name" ethtool -i "$name"
	run ethtool "$name" ethtool -a "$name"
done

for dev in /sys/class/infiniband/*; do
	cd "$dev/ports/1" 2>/dev/null || continue
	name=${dev##*/}
	printf '@ rdma %s\n' "$name"
	# An unused entry is all zeros, and reading its attributes fails.
	grep -s -H -v -x '0000:[0:]*' state link_layer gids/* gid_attrs/*/*
	# The directory pins the device, so it must not stay; its values do. Another reader may remove it under us.
	cm=/sys/kernel/config/rdma_cm/$name
	for _ in ${root:+1 2 3}; do
		made=
		[ -d "$cm" ] || { mkdir "$cm" 2>/dev/null && made=yes; }
		(cd "$cm/ports/1" 2>/dev/null && grep -s -H . default_roce_tos default_roce_mode)
		status=$?
		[ -z "$made" ] || rmdir "$cm" 2>/dev/null
		[ $status = 0 ] && break
	done
	if [ -e "$dev/tc/1/traffic_class" ]; then
		run tclass "$name" cat "$dev/tc/1/traffic_class"
	else
		echo 'tclass absent'
	fi
done
run rdma-link - rdma -j link
run rdma-system - rdma system show
run addresses - ip -d -j addr show

if [ ! -e /etc/nccl.conf ]; then
	echo '@ nccl -'
elif [ -r /etc/nccl.conf ]; then
	echo '@ nccl -'
	grep -E '^NCCL_[A-Z0-9_]+=' /etc/nccl.conf | grep -E -v '^[^=]*(_KEY|TOKEN|SECRET|PASSW|CREDENTIAL)'
fi

for file in /usr/local/sbin/lossless-roce /etc/systemd/system/lossless-roce.service /etc/udev/rules.d/90-lossless-roce.rules; do
	[ -r "$file" ] && run file "$file" base64 "$file"
done

# The site's own boot jobs. Only plain NIC commands are printed, so nothing else in them leaves the host.
nic='mlnx_qos|dcb |cma_roce_|/sys/(class/(net|infiniband)|kernel/(debug/mlx5|config/rdma_cm))/'
plain="^((mlnx_qos|dcb|cma_roce_tos|cma_roce_mode|ethtool -A|ip link set) |(mkdir( -p)?|rmdir|echo [-A-Za-z0-9/' \"]+ >) /sys/)[-A-Za-z0-9_ ,:./=]*\$"
for wanted in /etc/systemd/system/*.target.wants/*.service; do
	unit=${wanted##*/}
	[ "$unit" != lossless-roce.service ] || continue
	[ -r "/etc/systemd/system/$unit" ] || continue
	# shellcheck disable=SC2013 # words are wanted: the script may follow its shell
	for file in $(grep -E '^ExecStart=(/[a-z/]*sh )?/[-A-Za-z0-9_./]*$' "/etc/systemd/system/$unit" | cut -d= -f2); do
		[ "$(head -c 2 "$file" 2>/dev/null)" = '#!' ] || continue
		grep -E -q "$nic" "$file" || continue
		printf '@ site %s\n' "$unit"
		grep -E "$plain" "$file"
		grep -E "^[^#]*($nic)|^(if|for|while|case) " "$file" | grep -E -v -q "$plain" && echo opaque
		grep -q "^[^#]*${unit%.service}" /etc/udev/rules.d/*.rules 2>/dev/null && echo reloads
		systemctl is-failed "$unit" >/dev/null 2>&1 && echo failed
	done
done
