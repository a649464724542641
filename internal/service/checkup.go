package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/dial"
	"github.com/lossless-fabric/lossless/internal/fabric"
	"github.com/lossless-fabric/lossless/internal/fleet"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Checkup says of each device whether it can be used, and if not, why.
type Checkup struct {
	Devices []DeviceCheckup `json:"devices"`
	Failed  int             `json:"failed"`
}

// DeviceCheckup is the first thing that fails on the way to a device.
type DeviceCheckup struct {
	Device   string         `json:"device"`
	Platform string         `json:"platform"`
	OK       bool           `json:"ok"`
	Fails    device.Failure `json:"fails,omitempty" enum:"name,port,identity,login,privilege,feature"`
	Error    string         `json:"error,omitempty"`
	Advice   string         `json:"advice,omitempty"`
	// Warnings are about what only some uses need.
	Warnings []string `json:"warnings,omitempty"`
}

func checkUp(ctx context.Context, f *fleet.Fabric, nodes []*fabric.Node, m *meter) (*Checkup, error) {
	devices, err := visit(ctx, f, nodes, m, func(ctx context.Context, n *fabric.Node) (DeviceCheckup, error) {
		d := DeviceCheckup{Device: n.Name, Platform: n.Platform}
		err := d.try(ctx, f, n)
		if d.OK = err == nil; d.OK || ctx.Err() != nil || device.FailureOf(err) == "" && fleet.Ours(err) {
			return d, cmp.Or(ctx.Err(), err)
		}
		d.Fails, d.Error = stage(err), err.Error()
		d.Advice = cmp.Or(hopAdvice(d.Fails, dial.HopOf(err)), advice(d.Fails, f, n))
		return d, nil
	})
	c := &Checkup{Devices: devices}
	for _, d := range devices {
		if !d.OK {
			c.Failed++
		}
	}
	return c, err
}

// try only reads, so it cannot show that an account may write.
func (d *DeviceCheckup) try(ctx context.Context, f *fleet.Fabric, n *fabric.Node) error {
	t, err := f.Address(ctx, n)
	if err != nil {
		return err
	}
	if err := verify(ctx, t, n.Spec.Endpoints[0].Protocol, t.Address); err != nil {
		return err
	}
	if t.SSHAddress != "" && n.Written() {
		if err := verify(ctx, t, device.SSH, t.SSHAddress); err != nil {
			d.Warnings = append(d.Warnings, "SSH, which some changes need, fails: "+err.Error())
		}
	}
	purposes := []fleet.Purpose{fleet.ToAudit}
	if a := f.Access(n); a.AuditCredential != "" && a.Credential != "" && n.Written() {
		purposes = append(purposes, fleet.ToChange)
	}
	var seen qos.Observation
	for _, p := range purposes {
		err := f.Visit(ctx, n, p, func(conn device.Conn) error {
			c, err := conn.Read(ctx)
			if err != nil {
				return err
			}
			if _, err := n.Spec.Parse(c); err != nil {
				return &device.Error{Failure: device.Unsupported, Step: "understand its configuration", Err: err}
			}
			seen, err = conn.Observe(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, port := range seen.Ports {
		if len(port.Neighbours) > 0 {
			return nil
		}
	}
	if n.Spec.Setup.LLDP != "" {
		d.Warnings = append(d.Warnings, "it hears no LLDP neighbour, so it cannot confirm its cabling: "+n.Spec.Setup.LLDP)
	}
	return nil
}

// verify reaches an endpoint and checks its identity, without a credential.
func verify(ctx context.Context, t device.Target, protocol device.Protocol, address string) error {
	if protocol == device.TLS && t.Trust.Plaintext {
		c, err := dial.TCP(ctx, t, address)
		if err == nil {
			_ = c.Close()
		}
		return err
	}
	id, err := dial.Probe(ctx, t, protocol, address)
	if err == nil && !id.Trusted {
		return &device.Error{Failure: device.Untrusted, Step: "verify " + address, Err: errors.New(id.Detail + " " + id.Fingerprint + " is not trusted")}
	}
	return err
}

func stage(err error) device.Failure {
	switch failure := device.FailureOf(err); {
	case slices.Contains([]device.Failure{device.BadName, device.Unreachable, device.Untrusted, device.BadLogin, device.Forbidden}, failure):
		return failure
	case failure == "": // the credential is missing or cannot be opened
		return device.BadLogin
	}
	return device.Unsupported
}

// hopAdvice is empty where the device itself fails.
func hopAdvice(fails device.Failure, hop dial.Hop) string {
	switch {
	case hop == "":
		return ""
	case hop == dial.Proxy:
		return "check the proxy's URL, and that it allows CONNECT to this port without a login"
	case fails == device.Untrusted:
		return "compare the fingerprint with the jump host's own, and add it to jump.pins in the fabric document"
	case fails == device.BadLogin:
		return "import a credential that the jump host accepts, and name it as jump.credential"
	}
	return "check jump.address, and that the server can reach SSH there"
}

func advice(fails device.Failure, f *fleet.Fabric, n *fabric.Node) string {
	switch setup := n.Spec.Setup; fails {
	case device.BadName:
		return "give the device an address that the server can resolve"
	case device.Unreachable:
		return "check the address and the way to it; on the device, " + setup.Service
	case device.Untrusted:
		if len(n.Pins) > 0 {
			return "if the device was swapped, run `lossless device replace " + f.Name + " DEVICE`; otherwise find out why its identity changed"
		}
		return "compare the fingerprint with the device's console, and run `lossless device trust " + f.Name + "`"
	case device.BadLogin:
		return "import a credential that the device accepts, and name it on the device or under defaults"
	case device.Forbidden:
		return setup.Account
	default:
		return "check that the device is " + n.Spec.Title + "; on it, " + setup.Service
	}
}
