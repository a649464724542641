package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/lossless-fabric/lossless/internal/cpu"
	"github.com/lossless-fabric/lossless/internal/server"
	"github.com/lossless-fabric/lossless/internal/version"
)

func (a *app) serveCommand() *cobra.Command {
	var settings func() (server.Config, error)
	cmd := command("serve", "Run the service", func(ctx context.Context, _ []string) error {
		config, err := settings()
		if err != nil {
			return err
		}
		options := &slog.HandlerOptions{Level: config.LogLevel}
		log := slog.New(slog.NewTextHandler(a.env.Stderr, options))
		if cmp.Or(string(config.LogFormat), a.format) == "json" {
			log = slog.New(slog.NewJSONHandler(a.env.Stderr, options))
		}
		cpu.UseHugePages()
		if a.env.Getenv("GOGC") == "" {
			cpu.CollectLess()
		}
		if a.env.Getenv("GOMAXPROCS") == "" {
			cpu.KeepSpare()
		}
		s, err := server.Start(ctx, config, a.specs, log)
		if err != nil {
			return err
		}
		log.Info("started", "url", s.URL, "version", version.String())
		listening := struct {
			URL string `json:"url"`
		}{s.URL}
		if err = show(a, listening, func() { a.out.line("listening on %s", s.URL) }); err == nil {
			err = s.Wait(ctx)
		}
		log.Info("stopping once the pushes under way have ended")
		return errors.Join(err, s.Stop())
	})
	cmd.Long = cmd.Short + `.

The first start writes admin.token and secret.key into the data folder.
Each flag has a variable and a key in the file: --tls-cert is LOSSLESS_TLS_CERT and tls_cert.`
	settings = a.serverFlags(cmd)
	return cmd
}
