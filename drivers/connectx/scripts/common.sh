# Prints sections, each headed "@ KIND NAME". What cannot be read is left out, or followed by "@ failed".
PATH=$PATH:/usr/sbin:/sbin
LC_ALL=C
export PATH LC_ALL

have() { command -v "$1" >/dev/null 2>&1; }

# Files are read by grep, which prints FILE:LINE and passes over those that fail. The read builtin
# would ask the driver for a byte at a time.

# link KEY FILE prints KEY and the last part of the link's target, which it leaves in v.
link() { v=$(readlink "$2") && v=${v##*/} && printf '%s %s\n' "$1" "$v"; }

# run KIND NAME COMMAND... prints a command's output as a section.
run() {
	printf '@ %s %s\n' "$1" "$2"
	shift 2
	"$@" 2>/dev/null && echo && return
	printf '\n@ failed\n'
	return 1
}

# qos NETDEV PART..., in the netdev's directory, prefers dcb, which is far quicker than mlnx_qos.
# A driver that keeps trust in sysfs has no entries for dcb to see.
qos() {
	if [ ! -e qos/trust ] && run dcb-pfc "$1" dcb -j pfc show dev "$1"; then
		name=$1
		shift
		for part; do run "dcb-$part" "$name" dcb -j "$part" show dev "$name"; done
	else
		run mlnx_qos "$1" mlnx_qos -i "$1" -a
	fi
}

# ppcc ADDRESS COMMAND INDEX reads the congestion control register for algorithm slot 0, and leaves it
# in v. Splitting the reply into words makes it one line, short enough for a pipe to keep whole. It needs set -f.
ppcc() {
	v=$("$mlxreg" -d "$1" -y --get --op "cmd_type=$2" --reg_name PPCC \
		--indexes "local_port=1,pnat=0,lp_msb=0,algo_slot=0,algo_param_index=$3" 2>/dev/null)
	# Whether it is enabled needs none of the text, which is the register's last field and most of the reply.
	[ "$2" = 3 ] && v=${v%%text\[*}
	# shellcheck disable=SC2086
	set -- "$@" $v
	v=$*
	printf '@ ppcc %s\n' "$v"
}

root=
[ "$(id -u)" = 0 ] && root=yes
mlxreg=mstreg
have mlxreg && mlxreg=mlxreg
addresses=

# The arguments become the Ethernet ports of NVIDIA adapters, less representors. A name that starts
# with "-" would read as an option.
ports=$(
	cd /sys/class/net 2>/dev/null || exit
	others=$({
		grep -s -l -v -x 1 [!-]*/type
		grep -s -l 'pf[0-9]' [!-]*/phys_port_name
	} | cut -d/ -f1)
	grep -s -l -x 0x15b3 [!-]*/device/vendor | cut -d/ -f1 | grep -v -x -F -e "$others"
)
set -f
# shellcheck disable=SC2086 # a netdev's name has no white space
set -- $ports
set +f
