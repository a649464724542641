package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lossless-fabric/lossless/internal/client"
	"github.com/lossless-fabric/lossless/internal/service"
)

func (a *app) previewContract(ctx context.Context, c client.Client, args []string) error {
	text, err := a.readFile(args[1])
	if err != nil {
		return err
	}
	p, err := client.Send[service.ContractPreview](ctx, c, http.MethodPost, client.Path("/fabrics/%s/contract/preview", args[0]), text)
	if err != nil {
		return fmt.Errorf("preview %s: %w", args[1], err)
	}
	err = show(a, p, func() {
		a.log.line("For a factory-fresh device, on a few ports. A plan starts from what each device holds, and is usually smaller.")
		for _, platform := range p.Platforms {
			a.out.line("%s", a.out.paint(bold, strings.Join(strings.Fields("== "+platform.Platform+" "+platform.Device+" "+strings.Join(platform.Ports, ", ")), " ")))
			if platform.Refusal != "" {
				a.out.block(red, "refused: ", platform.Refusal)
			} else {
				a.printRendered(platform.Result)
			}
		}
	})
	if err == nil && slices.ContainsFunc(p.Platforms, func(p service.PlatformPreview) bool { return p.Refusal != "" }) {
		return exitFailed
	}
	return err
}
