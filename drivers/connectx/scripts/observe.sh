echo '@ lossless-host 1'
for name; do
	cd "/sys/class/net/$name" 2>/dev/null || continue
	printf '@ net %s\n' "$name"
	grep -s -H . operstate speed bonding_slave/state bonding_slave/mii_status
	printf 'rdma %s\n' device/infiniband/*
	[ -d bonding_slave ] && link bond master
	[ -e device/physfn ] || qos "$name" ets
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
