package cumulus

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/portname"
)

// The allow-lists, in the words of `nv set`. "a|b" is either word, <name> any key, <port> a list of
// ports, and <0-7> a list of numbers. After "=" come the allowed values: a range, words, or "*".
// Bounds are those of NVUE's OpenAPI file for 5.14.
const (
	settingPaths = `
qos roce enable = on|off
qos roce state = enabled|disabled
qos roce mode = *
qos roce cable-length = 1-100000
qos mapping <name> trust = l2|l3|port|both
qos mapping <name> port-default-sp = 0-7
qos mapping <name> dscp <0-63> switch-priority = 0-7
qos mapping <name> pcp <0-7> switch-priority = 0-7
qos egress-queue-mapping <name> switch-priority <0-7> traffic-class = 0-7
qos pfc|traffic-pool <name> switch-priority <0-7>
qos pfc|link-pause <name> tx|rx = enable|disable|enabled|disabled
qos pfc|link-pause <name> cable-length = 1-100000
qos pfc|link-pause <name> xoff-threshold|xon-threshold|port-buffer = 0-2147483647
qos congestion-control <name> traffic-class <0-7> min-threshold|max-threshold = 0-2147483647
qos congestion-control <name> traffic-class <0-7> probability = 0-100
qos congestion-control <name> traffic-class <0-7> ecn|red = enable|disable|enabled|disabled
qos egress-scheduler <name> traffic-class <0-7> mode = dwrr|strict
qos egress-scheduler <name> traffic-class <0-7> bw-percent = 0-100
qos remark <name> rewrite = l2|l3|both
qos remark <name> switch-priority <0-7> pcp = 0-7
qos remark <name> switch-priority <0-7> dscp = 0-63
qos pfc-watchdog polling-interval = 100-5000
qos pfc-watchdog robustness = 1-1000
qos traffic-pool <name> memory-percent = 1-100
qos advance-buffer-config <name> ingress-lossless-buffer shared-alpha = *
interface <port> qos mapping|pfc|link-pause|congestion-control|egress-scheduler|remark profile = *
interface <port> qos pfc-watchdog state = enable|disable|enabled|disabled
interface <port> link mtu = 1-65536
interface <port> lldp dcbx-pfc-tlv = on|off|enabled|disabled`

	factPaths = `
system hostname = *
system forwarding ecmp-hash source-port = *
interface <port> link speed = *
interface <port> link state|breakout <name>
interface <port> bond member <port>
interface <port> bond mlag id|enable|state = *
interface <port> bridge domain <name> access|untagged = *
interface <port> ip|ipv4|ipv6 address <name>
interface <port> router ospf area|enable|state = *
interface <port> evpn multihoming segment local-id|mac-address|identifier = *
interface <port> acl <name>
evpn multihoming segment mac-address = *
bridge domain <name> untagged = *
mlag enable|state = *
nve vxlan enable|state = *
nve vxlan source address = *
nve vxlan encapsulation|decapsulation dscp action = *
acl <name> rule <name> action deny|permit
acl <name> rule <name> match ip protocol = *
acl <name> rule <name> match ip dest-port <name>
acl <name> rule <name> match ip udp dest-port <name>`
)

// The Facts that are not NVUE configuration paths.
const (
	factPort     = "port"       // port NAME: it exists; the value is its speed, where the switch told
	factOther    = "other"      // other NAME: the interface has configuration that is not in Settings
	factIgnored  = "ignored"    // ignored PATH: QoS configuration outside the allow-list
	factRelease  = "release"    // such as 5.14.0
	factModel    = "model"      // the product name
	factASIC     = "asic"       // such as Spectrum-4
	factWatchdog = "watchdog"   // the word with which the switch turns a watchdog on
	factSyntax   = "syntax"     // the key that turns a feature on, where only a file's style tells
	factNoConfig = "state-only" // the input was operational state, without the configuration
)

// schema is one level of the allow-list.
type schema struct {
	words map[string]*schema
	// keys is set for a collection, whose members all have the schema each.
	keys string
	each *schema
	// values is set for a scalar.
	values string
	// setting says that there are Settings at or below this level.
	setting bool
}

var allowed = func() *schema {
	root := &schema{}
	for _, list := range []string{settingPaths, factPaths} {
		for line := range strings.Lines(strings.TrimSpace(list)) {
			root.add(strings.Fields(line), list == settingPaths)
		}
	}
	return root
}()

func (s *schema) add(words []string, setting bool) {
	s.setting = s.setting || setting
	switch {
	case len(words) == 0:
	case words[0] == "=":
		s.values = words[1]
	case words[0][0] == '<':
		if s.each == nil {
			s.keys, s.each = strings.Trim(words[0], "<>"), &schema{}
		}
		s.each.add(words[1:], setting)
	default:
		if s.words == nil {
			s.words = map[string]*schema{}
		}
		for word := range strings.SplitSeq(words[0], "|") {
			if s.words[word] == nil {
				s.words[word] = &schema{}
			}
			s.words[word].add(words[1:], setting)
		}
	}
}

// child returns the level below a word or key, or nil.
func (s *schema) child(word string) *schema {
	switch {
	case s == nil:
		return nil
	case s.each != nil:
		return s.each
	}
	return s.words[word]
}

func schemaAt(p conf.Path) *schema {
	s := allowed
	for _, word := range p.Segments() {
		s = s.child(word)
	}
	return s
}

// bounds reads a range such as 0-7.
func bounds(text string) (lo, hi int, ok bool) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		return 0, 0, false
	}
	lo, errLo := strconv.Atoi(first)
	hi, errHi := strconv.Atoi(last)
	return lo, hi, errLo == nil && errHi == nil
}

// scalar checks a value, and returns it as NVUE prints it.
func (s *schema) scalar(value string) (string, error) {
	if lo, hi, numeric := bounds(s.values); numeric {
		n, err := strconv.Atoi(value)
		if err != nil || n < lo || n > hi {
			return "", fmt.Errorf("%q is not a number from %d to %d", value, lo, hi)
		}
		return strconv.Itoa(n), nil
	}
	words := strings.Split(s.values, "|")
	if value == "true" && words[0] == "on" { // a YAML 1.1 tool took the bare word for a boolean
		return "on", nil
	} else if value == "false" && words[0] == "on" {
		return "off", nil
	}
	if s.values != "*" && !slices.Contains(words, value) {
		return "", fmt.Errorf("%q is not one of %s", value, strings.Join(words, ", "))
	}
	return value, nil
}

// expand lists the members that one key of a collection stands for.
func (s *schema) expand(key string) ([]string, error) {
	if s.keys == "port" {
		return expandPorts(key)
	}
	lo, hi, numeric := bounds(s.keys)
	if !numeric {
		return []string{key}, nil
	}
	members, err := portname.Expand(key)
	for i, member := range members {
		n, bad := strconv.Atoi(member)
		if bad != nil || n < lo || n > hi {
			return nil, fmt.Errorf("%q is not a list of numbers from %d to %d", key, lo, hi)
		}
		members[i] = strconv.Itoa(n)
	}
	return members, err
}

var (
	interfaceName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	// Only these take ranges: a bond may well be called rack1-2.
	rangedName  = regexp.MustCompile(`^(swp|bond|vlan|eth|peerlink\.|\d)[\ds.-]*$`)
	doubleRange = regexp.MustCompile(`^(swp\d+-\d+)(s\d+(?:-\d+)?)$`)
)

func expandPorts(key string) ([]string, error) {
	var names, ranged []string
	for item := range strings.SplitSeq(key, ",") {
		if strings.HasPrefix(item, "swp") {
			item = strings.Replace(item, "-swp", "-", 1)
		}
		if m := doubleRange.FindStringSubmatch(item); m != nil {
			cages, err := portname.Expand(m[1])
			if err != nil {
				return nil, err
			}
			for _, cage := range cages {
				ranged = append(ranged, cage+m[2])
			}
		} else if rangedName.MatchString(item) {
			ranged = append(ranged, item)
		} else {
			names = append(names, item)
		}
	}
	expanded, err := portname.Expand(strings.Join(ranged, ","))
	if err != nil {
		return nil, err
	}
	names = append(names, expanded...)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !interfaceName.MatchString(name) }) {
		return nil, fmt.Errorf("%q is not a list of interfaces", key)
	}
	return names, nil
}

// isOn reads every spelling of a switch that is on.
func isOn(word string) bool {
	return slices.Contains([]string{"on", "enable", "enabled", "yes", "true"}, word)
}

// featureOn reads the on-switch of a feature in the spelling of either side of 5.15.
func featureOn(n *conf.Node) bool { return isOn(n.At("enable").Value()) || isOn(n.At("state").Value()) }
