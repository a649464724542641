package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/contract"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/diagnose"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/internal/store"
)

func (a *app) validateCommand() *cobra.Command {
	var request service.ValidationRequest
	var nccl, disabled, pcap string
	runs := surveys{path: "/validations"}
	cmd := command("validate [FABRIC] [HOST] [HOST]", "Prove with test traffic that RoCE rides the lossless class", func(ctx context.Context, args []string) error {
		switch {
		case nccl != "" && len(args) < 2:
			return a.compareNCCL(nccl, disabled)
		case pcap != "" && len(args) < 2:
			return a.readCapture(ctx, arg(args, 0), pcap)
		case len(args) < 3 && runs.earlier == "" || nccl != "" || pcap != "":
			return errors.New("give a fabric and two hosts, or --nccl with --nccl-disabled, or --pcap and perhaps a fabric")
		}
		request.From, request.To = arg(args, 1), arg(args, 2)
		v, err := survey[diagnose.Validation](ctx, a, runs, args[0], request)
		if err != nil {
			return err
		}
		return errors.Join(show(a, v, func() { a.out.validation(v) }), verdictOutcome(v.Verdict))
	})
	cmd.Long = cmd.Short + `.

With two hosts, it pings at full MTU and runs perftest, which fills the path and can slow other jobs.
With --nccl or --pcap it only reads files. A capture is held to the contract of FABRIC, if one is named.`
	f := cmd.Flags()
	f.IntVar(&request.Seconds, "seconds", 0, "how long each of the two bandwidth tests runs (default 10, at most 60)")
	durationFlag(cmd, &request.Sample, "sample", "how long switches are given to update their counters (default: the fabric's sample)")
	f.StringVar(&nccl, "nccl", "", "a `file` with the output of an NCCL test")
	f.StringVar(&disabled, "nccl-disabled", "", "a `file` with the output of the same test under NCCL_IB_DISABLE=1")
	f.StringVar(&pcap, "pcap", "", "a pcap or pcapng `file`, or - for standard input")
	cmd.MarkFlagsRequiredTogether("nccl", "nccl-disabled")
	runs.addFlags(a, cmd)
	cmd.MarkFlagsMutuallyExclusive("nccl", "pcap", "history", "show")
	return cmd
}

func (a *app) compareNCCL(normal, disabled string) error {
	first, err1 := a.readFile(normal)
	second, err2 := a.readFile(disabled)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	proof, err := diagnose.CompareNCCL(a.specs, device.File{Name: normal, Data: first}, device.File{Name: disabled, Data: second})
	if err != nil {
		return err
	}
	return errors.Join(show(a, proof, func() { a.out.proof(*proof) }), verdictOutcome(proof.Verdict))
}

// readCapture reads the file here, since a capture can be large and holds others' traffic.
func (a *app) readCapture(ctx context.Context, fabricName, path string) error {
	var k *contract.Contract
	if fabricName != "" {
		c, err := a.client()
		if err != nil {
			return err
		}
		version, err := client.Get[store.ContractVersion](ctx, c, client.Path("/fabrics/%s/contract", fabricName))
		if k = version.Document; err != nil {
			return err
		}
	}
	var input io.Reader = a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	capture, err := diagnose.ReadCapture(input, k)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return errors.Join(show(a, capture, func() {
		var rows [][]string
		for _, m := range capture.Markings {
			rows = append(rows, m.Cells())
		}
		a.out.table("", []string{"KIND", "DSCP", "ECN", "PCP", "PACKETS"}, rows)
		a.out.line("")
		a.out.proof(capture.Proof)
	}), verdictOutcome(capture.Verdict))
}

func (s *screen) proof(p diagnose.Proof) {
	tones := map[diagnose.Verdict]colour{diagnose.Pass: green, diagnose.Warning: yellow, diagnose.Fail: red}
	for _, step := range p.Steps {
		s.line("%s %s: %s", s.paint(tones[step.Verdict], fmt.Sprintf("%-8s", step.Verdict)), s.paint(bold, step.Name), step.Detail)
	}
}

func (s *screen) validation(v *diagnose.Validation) {
	s.line("%s to %s: %s\n", v.From, v.To, s.paint(bold, string(v.Verdict)))
	s.proof(v.Proof)
	var rows [][]string
	for _, h := range v.Hops {
		rows = append(rows, append([]string{h.Way, fmt.Sprint(h.Step), h.Device + ":" + h.Port}, h.Cells()...))
	}
	if rows != nil {
		s.line("")
		s.table("", []string{"WAY", "STEP", "LEAVES BY", "CLASS BYTES", "OTHER BYTES", "MARKS", "PAUSES", "DROPS"}, rows)
	}
}
