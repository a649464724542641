for name; do
	printf '@ net %s\n' "$name"
	link pci "/sys/class/net/$name/device" && [ ! -e "/sys/class/net/$name/device/physfn" ] && addresses="$addresses $v"
done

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
