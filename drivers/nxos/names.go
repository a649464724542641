package nxos

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/drivers/internal/indented"
	"github.com/lossless-fabric/lossless/internal/portname"
)

const (
	ethernet    = "Ethernet"
	portChannel = "port-channel"
	svi         = "Vlan"
	// ours starts the name of every object that the driver creates.
	ours         = "lossless-"
	classDefault = "class-default"
)

var (
	interfacePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z-]*) ?(\d+(?:/\d+){0,2}(?:\.\d+)?(?:-\d+)?)$`)
	interfaceTypes   = []string{"E|thernet", "po|rt-channel", "Vl|an", "nve", "lo|opback", "mgmt", "Tu|nnel"}
)

// nativeName spells an interface, or a range of them, as the running configuration does.
func nativeName(name string) (string, bool) {
	if rest, ok := strings.CutPrefix(name, ethernet+"1/"); ok && rest != "" && strings.Trim(rest, "0123456789") == "" {
		return name, true // as in every row of a fixed switch's replies
	}
	m := interfacePattern.FindStringSubmatch(strings.TrimSpace(name))
	if m == nil {
		return "", false
	}
	for _, kind := range interfaceTypes {
		if _, ok := indented.Match(m[1:2], kind); ok {
			return strings.Replace(kind, "|", "", 1) + m[2], true
		}
	}
	return "", false
}

func portName(name string) (string, error) {
	native, _ := nativeName(name)
	if !isPort(native) || strings.Contains(strings.TrimPrefix(native, portChannel), "-") {
		return "", fmt.Errorf("%q is not an NX-OS port: write Ethernet1/1, Ethernet1/1/1 for a breakout, or port-channel1", name)
	}
	return native, nil
}

// isPort is true of physical ports and port-channels, and false of their subinterfaces.
func isPort(native string) bool {
	physical := strings.HasPrefix(native, ethernet) && strings.Contains(native, "/")
	return (physical || strings.HasPrefix(native, portChannel)) && !strings.Contains(native, ".")
}

var fullRange = regexp.MustCompile(`^(.*/)(\d+)-[A-Za-z]*([\d/]*/)(\d+)$`)

// expandInterfaces reads "Eth1/1-4, po5" and "Ethernet1/1 - Ethernet1/4". Types that carry no RoCE
// and that it does not know, such as vfc, are left out.
func expandInterfaces(list string) ([]string, error) {
	var names []string
	for item := range strings.SplitSeq(strings.ReplaceAll(list, " ", ""), ",") {
		if m := fullRange.FindStringSubmatch(item); m != nil && strings.HasSuffix(m[1], m[3]) {
			item = m[1] + m[2] + "-" + m[4]
		}
		native, ok := nativeName(item)
		if !ok {
			if interfacePattern.MatchString(item) {
				continue
			}
			return nil, fmt.Errorf("%q is not an interface or a range of them", item)
		}
		some, err := portname.Expand(native)
		if err != nil {
			return nil, err
		}
		if names = append(names, some...); len(names) > portname.MaxExpansion {
			return nil, fmt.Errorf("more than %d interfaces", portname.MaxExpansion)
		}
	}
	return names, nil
}

// queueModel is the number of egress queues: 8 or 4, or 0 when unknown.
type queueModel int

// top is the highest qos-group, where strict priority must start.
func (q queueModel) top() int { return int(q) - 1 }

// className is the built-in class of a qos-group in a queuing or network-qos policy.
func (q queueModel) className(k kind, group int) string {
	name := "c-"
	if k == queuing {
		name += "out-"
	}
	if q == 8 {
		name += "8q-"
	}
	if k == network {
		name += "n"
	}
	if group == 0 {
		return name + "q-default"
	}
	return name + "q" + strconv.Itoa(group)
}

type builtinClass struct {
	group int
	model queueModel
}

var builtinClasses = func() map[string]builtinClass {
	classes := map[string]builtinClass{classDefault: {}, "c-in-q-default": {}}
	for _, model := range []queueModel{4, 8} {
		for group := range int(model) {
			classes[model.className(queuing, group)] = builtinClass{group, model}
			classes[model.className(network, group)] = builtinClass{group, model}
			classes["c-in-q"+strconv.Itoa(group)] = builtinClass{group: group}
		}
	}
	return classes
}()

// builtinPolicies gives the queue model that each of the switch's own policies implies.
var builtinPolicies = map[string]queueModel{
	"default-8q-out-policy": 8, "default-8q-nq-policy": 8, "default-out-policy": 4, "default-nq-policy": 4,
	"default-in-policy": 0, "default-mpls-in-policy": 0, "default-ndb-out-policy": 0, "default-vxlan-in-policy": 0,
}

func isBuiltinPolicy(name string) bool {
	_, ok := builtinPolicies[name]
	return ok
}

// freeName is the first of "lossless-x", "lossless-x-2" and so on that is not taken.
func freeName(stem string, taken func(string) bool) string {
	name := ours + stem
	for n := 2; taken(name); n++ {
		name = ours + stem + "-" + strconv.Itoa(n)
	}
	return name
}
