package sonic

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

const (
	nativeOrigin = "sonic-db"
	configDB     = "CONFIG_DB"
	maxMessage   = 4 << 20
)

type server struct {
	gnmi.UnimplementedGNMIServer
	d *device
}

func (d *device) serveGNMI() (string, error) {
	l, err := d.box.Listen()
	if err != nil {
		return "", err
	}
	s := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(d.box.TLS())),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: 5 * time.Second}),
		grpc.MaxRecvMsgSize(maxMessage), grpc.MaxSendMsgSize(maxMessage),
	)
	gnmi.RegisterGNMIServer(s, &server{d: d})
	go func() { _ = s.Serve(l) }() // ends when the Box closes l
	return l.Addr().String(), nil
}

func (s *server) authenticate(ctx context.Context) (user string, err error) {
	users, passwords := metadata.ValueFromIncomingContext(ctx, "username"), metadata.ValueFromIncomingContext(ctx, "password")
	if len(users) == 0 || len(passwords) == 0 || !s.d.box.Authenticate(users[0], passwords[0]) {
		return "", status.Error(codes.Unauthenticated, "Unauthenticated")
	}
	return users[0], nil
}

// read authenticates, then runs work under the Box's gate.
func (s *server) read(ctx context.Context, work func()) error {
	if _, err := s.authenticate(ctx); err != nil {
		return err
	}
	switch s.d.box.Do(sim.Read, work) {
	case sim.Refused:
		return status.Error(codes.Unknown, "redis: "+sim.RefusalWords) // invented
	case sim.Cut:
		return status.Error(codes.Unavailable, errCut.Error())
	default:
		return nil
	}
}

var encodings = []gnmi.Encoding{gnmi.Encoding_JSON, gnmi.Encoding_JSON_IETF, gnmi.Encoding_PROTO}

// Capabilities says nothing of whether writes work.
func (s *server) Capabilities(ctx context.Context, _ *gnmi.CapabilityRequest) (*gnmi.CapabilityResponse, error) {
	if err := s.read(ctx, func() {}); err != nil {
		return nil, err
	}
	if s.d.release < 202311 {
		return &gnmi.CapabilityResponse{GNMIVersion: "0.7.0", SupportedEncodings: encodings[:2]}, nil
	}
	return &gnmi.CapabilityResponse{
		GNMIVersion:        "0.7.0",
		SupportedEncodings: encodings,
		SupportedModels:    []*gnmi.ModelData{{Name: nativeOrigin, Organization: "SONiC", Version: "0.1.0"}},
	}, nil
}

// Get fails as a whole if any path does.
func (s *server) Get(ctx context.Context, req *gnmi.GetRequest) (*gnmi.GetResponse, error) {
	if req.GetType() != gnmi.GetRequest_ALL {
		return nil, status.Errorf(codes.Unimplemented, "unsupported request type: %s", req.GetType())
	}
	if !slices.Contains(encodings, req.GetEncoding()) {
		return nil, status.Errorf(codes.Unimplemented, "unsupported encoding: %s", req.GetEncoding())
	}
	reply := &gnmi.GetResponse{}
	var failure error
	err := s.read(ctx, func() {
		r := reader{d: s.d, req: req}
		for _, path := range req.GetPath() {
			var value *gnmi.TypedValue
			if value, failure = r.get(path); failure != nil {
				return
			}
			if value != nil {
				reply.Notification = append(reply.Notification, &gnmi.Notification{
					Timestamp: time.Now().UnixNano(), Prefix: req.GetPrefix(), Update: []*gnmi.Update{{Path: path, Val: value}},
				})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, status.Error(codes.NotFound, failure.Error())
	}
	return reply, nil
}

// elements joins a prefix and a path. Keys in brackets mean nothing to the native origin.
func elements(prefix, path *gnmi.Path) (names []string) {
	for _, e := range slices.Concat(prefix.GetElem(), path.GetElem()) {
		name := e.GetName()
		if len(e.GetKey()) > 0 {
			for _, key := range sortedKeys(e.GetKey()) {
				name += "[" + key + "=" + e.GetKey()[key] + "]"
			}
		}
		names = append(names, name)
	}
	return names
}

func isNative(prefix, path *gnmi.Path) bool {
	return prefix.GetOrigin() == nativeOrigin || (prefix.GetOrigin() == "" && path.GetOrigin() == nativeOrigin)
}

// splitNative takes the database, and from 202405 the instance, off a path of the native origin.
func (d *device) splitNative(names []string) (db string, rest []string, err error) {
	switch {
	case len(names) == 0 || separators[names[0]] == "":
		return "", nil, deviceError("Invalid target: %s", strings.Join(names, "/"))
	case d.release < 202405:
		return names[0], names[1:], nil
	case len(names) < 2 || names[1] != "localhost":
		return "", nil, deviceError("Unsupported namespace in %s", strings.Join(names, "/")) // invented
	}
	return names[0], names[2:], nil
}

// Set ignores extensions, commit-confirmed and master arbitration among them.
func (s *server) Set(ctx context.Context, req *gnmi.SetRequest) (*gnmi.SetResponse, error) {
	user, err := s.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	if s.d.release < 202305 {
		return nil, status.Error(codes.Unimplemented, "GNMI is in read-only mode")
	}
	patch, results, err := s.d.toPatch(req)
	if err != nil {
		return nil, err
	}
	if user == sim.ReadOnlyUsername {
		return nil, status.Errorf(codes.Unknown, "%s does not have write access, target gnmi_config_db", user)
	}
	j := &job{d: s.d, viaGNMI: true, prepare: func() (database, error) { return s.d.setTarget(patch) }}
	err = j.run(s.d.box.Do)
	var early requestError
	switch {
	case err == nil:
		return &gnmi.SetResponse{Prefix: req.GetPrefix(), Response: results, Timestamp: time.Now().UnixNano()}, nil
	case errors.As(err, &early):
		return nil, status.Error(codes.Unknown, err.Error())
	case errors.Is(err, errCut):
		return nil, status.Error(codes.Unavailable, err.Error())
	case errors.Is(err, errInjected):
		return nil, status.Error(codes.Unknown, "Error: "+err.Error())
	}
	// Only the first line that holds "Error" comes back, which from 202405 omits the cause.
	line, _, _ := strings.Cut(s.d.gcuFailure(err), "\n")
	return nil, status.Error(codes.Unknown, line)
}

func (d *device) gcuFailure(err error) string {
	if d.release < 202405 {
		return "Error: " + err.Error()
	}
	return "Error: Failed to apply patch on the following scopes:\n- localhost: " + err.Error()
}

// requestError is a refusal by the gNMI server, before GCU starts.
type requestError struct{ error }

// toPatch orders a request as the server does: deletes, replaces, updates.
func (d *device) toPatch(req *gnmi.SetRequest) (patch []operation, results []*gnmi.UpdateResult, err error) {
	var deletes []*gnmi.Update
	for _, path := range req.GetDelete() {
		deletes = append(deletes, &gnmi.Update{Path: path})
	}
	for _, group := range []struct {
		op      string
		result  gnmi.UpdateResult_Operation
		updates []*gnmi.Update
	}{
		{opRemove, gnmi.UpdateResult_DELETE, deletes},
		{opReplace, gnmi.UpdateResult_REPLACE, req.GetReplace()},
		{opAdd, gnmi.UpdateResult_UPDATE, req.GetUpdate()},
	} {
		for _, u := range group.updates {
			if !isNative(req.GetPrefix(), u.GetPath()) {
				return nil, nil, status.Error(codes.Unimplemented, "Translib write is disabled")
			}
			db, rest, err := d.splitNative(elements(req.GetPrefix(), u.GetPath()))
			value := u.GetVal().GetJsonIetfVal()
			switch {
			case err != nil:
				return nil, nil, status.Error(codes.NotFound, err.Error())
			case db != configDB:
				return nil, nil, status.Errorf(codes.Unknown, "Set RPC does not support %s", db)
			case group.op != opRemove && len(value) == 0:
				return nil, nil, status.Error(codes.Unknown, "Value encoding is not IETF JSON")
			}
			// The elements are joined unescaped, so a "/" in a key must come as "~1".
			patch = append(patch, operation{Op: group.op, Path: strings.Join(slices.Insert(rest, 0, ""), "/"), Value: value})
			results = append(results, &gnmi.UpdateResult{Path: u.GetPath(), Op: group.result})
		}
	}
	return patch, results, nil
}

// setTarget is the configuration that a Set asks for, or nil if GCU is not called.
func (d *device) setTarget(patch []operation) (database, error) {
	onRoot := func(i int, op string) bool { return patch[i].Path == "" && patch[i].Op == op }
	switch {
	case len(patch) == 1 && onRoot(0, opReplace) && d.release >= 202505:
		return parseConfig(patch[0].Value)
	case len(patch) == 2 && onRoot(0, opRemove) && onRoot(1, opAdd):
		// This only validates the configuration and stores it for a reload.
		config, err := parseConfig(patch[1].Value)
		if err != nil {
			return nil, err
		}
		return nil, validate(config, d.release)
	}
	target, applied := newStore(d.running.snapshot()), false
	for _, o := range patch {
		exists := target.db.has(splitPointer(o.Path))
		switch {
		case o.Op == opRemove && !exists:
			continue
		case o.Op == opReplace && d.release < 202411:
			o.Op = opAdd
		}
		if err := target.patch(o, d.release); err != nil {
			// A missing parent gets past the server, and fails in GCU.
			if !strings.HasPrefix(err.Error(), "member ") {
				err = requestError{err}
			}
			return nil, err
		}
		applied = true
	}
	if !applied {
		return nil, nil //nolint:nilnil // nothing to do
	}
	return target.db, nil
}
