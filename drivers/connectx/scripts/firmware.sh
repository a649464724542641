# The firmware tools are slow, so cards are asked at once, and each reply is one line that names its card.
mlxconfig=mstconfig
have mlxconfig && mlxconfig=mlxconfig
registers=
have "$mlxreg" && registers=$addresses
# card CARD ADDRESS asks one card, and then each of its functions in turn.
card() {
	printf '@ nv %s %s\n' "$1" "$("$mlxconfig" -d "$2" -e q 2>/dev/null |
		grep -E 'PROGRAMMABLE_CC|ROCE_CC_|PCC_|FLEX_PARSER_PROFILE|REAL_TIME_CLOCK|CNP_|LLDP_NB_|DCBX_WILLING' | tr -s '\n ' '; ')"
	for pci in $registers; do
		case $pci in "$1".?) ppcc "$pci" 3 0 ;; *) continue ;; esac
		case $v in *' value | 0x00000000'*) ;; *) ppcc "$pci" 0 0 ;; esac
	done
}
if [ -n "$root" ]; then
	{
		set -f
		asked=
		for pci in $addresses; do
			slot=${pci%.*}
			case $asked in *" $slot "*) continue ;; esac
			asked="$asked $slot "
			card "$slot" "$pci" &
		done
		wait
	} | cat
fi
