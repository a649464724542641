package lab

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// controlFile, in the lab's folder, holds an endpoint.
const controlFile = "control.json"

type endpoint struct {
	Address string `json:"address"`
	Token   string `json:"token"`
}

// selection is the body of each request that names a device, or All.
type selection struct {
	Device string `json:"device"`
	Saved  bool   `json:"saved,omitempty"`
}

type nothing struct{}

// Serve writes the lab's documents into a folder, and opens the control endpoint that Dial finds there.
func (l *Lab) Serve(dir string) error {
	if other, err := Dial(dir); err == nil && other.answers() {
		return fmt.Errorf("a lab is already running in %s: stop it, or use another folder", dir)
	}
	if err := l.WriteFiles(dir); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listen on loopback: %w", err)
	}
	at, path := endpoint{Address: listener.Addr().String(), Token: rand.Text()}, filepath.Join(dir, controlFile)
	data, err := json.Marshal(at)
	if err == nil {
		err = writePrivate(path, data)
	}
	if err != nil {
		_ = listener.Close() // the first error is the one to report
		return err
	}
	server := &http.Server{Handler: l.handler(at.Token), ReadHeaderTimeout: time.Minute}
	l.workers.Go(func() { _ = server.Serve(listener) }) // ends at Close
	l.workers.Go(func() {
		<-l.closed
		_ = server.Close() // nothing can be done about a listener that will not close
		if now, _ := os.ReadFile(path); bytes.Equal(now, data) {
			_ = os.Remove(path) // a file that stays reads as a stopped lab too
		}
	})
	return nil
}

func (l *Lab) handler(token string) http.Handler {
	mux := http.NewServeMux()
	route(mux, "mistakes", func(nothing) ([]Mistake, error) { return l.Mistakes(), nil })
	route(mux, "verdict", l.Verdict)
	route(mux, "fault", func(f Fault) (nothing, error) { return nothing{}, l.Inject(f) })
	route(mux, "expire", func(s selection) (nothing, error) { return nothing{}, l.Expire(s.Device) })
	route(mux, "dumps", func(s selection) (map[string]string, error) { return l.Dumps(s.Device, s.Saved) })
	route(mux, "stats", func(s selection) (map[string]sim.Stats, error) { return l.Stats(s.Device) })
	route(mux, "fired", func(s selection) (map[string][]sim.Fault, error) { return l.TakeFired(s.Device) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "the token is not this lab's", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// route serves a function at POST /name, with JSON in and out, and errors as plain text.
func route[In, Out any](mux *http.ServeMux, name string, call func(In) (Out, error)) {
	mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			http.Error(w, "read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		out, err := call(in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // fails only if the client has gone
	})
}
