echo '@ lossless-host 1'
for name; do
	cd "/sys/class/net/$name" 2>/dev/null || continue
	printf '@ net %s\n' "$name"
	grep -s -H . operstate speed bonding_slave/state bonding_slave/mii_status
	printf 'rdma %s\n' device/infiniband/*
	[ -d bonding_slave ] && link bond master
	link pci device
	[ -e device/physfn ] && continue
	addresses="$addresses $v"
	qos "$name" ets
done

for name; do
	printf '@ counters %s\n' "$name"
	ethtool -S "$name" 2>/dev/null
done | grep -F -e '@ counters ' -e x_prio -e pause_storm -e _phy: -e vport_rdma

for dev in /sys/class/infiniband/*; do
	cd "$dev/ports/1/hw_counters" 2>/dev/null || continue
	printf '@ hw_counters %s\n' "$dev"
	grep -s -H . np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled rp_cnp_ignored \
		out_of_sequence packet_seq_err local_ack_timeout_err req_transport_retries_exceeded
done
run rdma-link - rdma -j link
run lldp - lldpctl -f json0

# The names and order of an algorithm's counters are its own, so ask for them. Each
# question is a slow call to the firmware, and an algorithm that is off counts nothing.
algorithm_counters() {
	ppcc "$1" 3 0 >/dev/null
	case $v in *' value | 0x00000000'*) return ;; *' counter_en | 0x00000001'*) ;; *) return ;; esac
	ppcc "$1" 14 0 >/dev/null
	case $v in *' value | 0x000000'[0-3][0-9a-f]*) ;; *) return ;; esac
	count=${v#*' value | '}
	count=${count%% *}
	ppcc "$1" 12 0
	index=0
	while [ "$index" -lt $((count)) ]; do
		ppcc "$1" 15 "$index"
		index=$((index + 1))
	done
}
if [ -n "$root" ] && have "$mlxreg"; then
	{
		set -f
		for pci in $addresses; do algorithm_counters "$pci" & done
		wait
	} | cat
fi
