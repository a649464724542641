package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/lossless-fabric/lossless/api"
	"github.com/lossless-fabric/lossless/internal/service"
	"github.com/lossless-fabric/lossless/web"
)

// handler routes every request. secure says that browsers come over TLS, here or at a proxy.
func handler(svc *service.Service, log *slog.Logger, perSecond int, secure bool) chi.Router {
	router := chi.NewRouter()
	seen := newObserver(log)
	router.Use(seen.watch, throttle("requests", perSecond, 4*perSecond, notProbe), throttle("sign-ins", signInRate, signInBurst, isSignIn))
	if secure {
		router.Use(middleware.SetHeader("Strict-Transport-Security", "max-age=31536000"))
	}
	router.Get("/metrics", seen.metrics(svc))
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
		defer cancel()
		if svc.Ready(ctx) != nil {
			http.Error(w, "stopping, or the database does not answer", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	api.Mount(router, svc)
	router.NotFound(pages(web.Handler(svc)))
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, r.URL.Path) {
				w.Header().Add("Allow", method)
			}
		}
		api.Unrouted(w, r, http.StatusMethodNotAllowed)
	})
	return router
}

// pages gives the web UI every path that is not the API's, and tells the observer which route it took.
func pages(site http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			api.Unrouted(w, r, http.StatusNotFound)
			return
		}
		site.ServeHTTP(w, r)
		if method, path, found := strings.Cut(r.Pattern, " "); found && method == r.Method {
			chi.RouteContext(r.Context()).RoutePatterns = []string{path}
		}
	}
}
