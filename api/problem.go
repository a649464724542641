package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/lossless-fabric/lossless/internal/document"
	"github.com/lossless-fabric/lossless/internal/fail"
	"github.com/lossless-fabric/lossless/internal/service"
)

// problem words an error as RFC 9457 does. One that is not meant for the user goes to the log instead.
func problem(ctx context.Context, svc *service.Service, err error) *huma.ErrorModel {
	status := fail.KindOf(err).Status()
	p := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: svc.Shown(ctx, err)}
	problems, _ := errors.AsType[document.Problems](err)
	for _, one := range problems {
		detail := &huma.ErrorDetail{Location: one.File, Message: document.Problem{Path: one.Path, Message: one.Message}.String()}
		if one.Line > 0 {
			detail.Location += ":" + strconv.Itoa(one.Line)
		}
		p.Errors = append(p.Errors, detail)
	}
	return p
}

// Unrouted answers a request that no operation takes, with 404 or 405.
func Unrouted(w http.ResponseWriter, r *http.Request, status int) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	detail := "there is no operation " + r.Method + " " + r.URL.Path + ": " + Prefix + "/openapi.json lists them"
	_ = json.NewEncoder(w).Encode(huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}) // the client has gone
}

// hideValues keeps a request that fails validation from being echoed: it may hold a secret.
func hideValues(_ huma.Context, _ string, reply any) (any, error) {
	if p, isProblem := reply.(*huma.ErrorModel); isProblem {
		for _, detail := range p.Errors {
			if detail != nil {
				detail.Value = nil
			}
		}
	}
	return reply, nil
}
