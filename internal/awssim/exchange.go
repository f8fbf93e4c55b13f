package awssim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"
)

// exchange is one request, in its service's protocol: Query with XML answers, JSON, or REST with JSON.
type exchange struct {
	service, action string
	body            []byte
	form            url.Values
}

func exchangeFor(service string, r *http.Request) *exchange {
	e := &exchange{service: service}
	e.body, _ = io.ReadAll(r.Body) // A body that was cut off does not decode.
	switch resource, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
	case e.isQuery():
		e.form, _ = url.ParseQuery(string(e.body))
		e.action = e.form.Get("Action")
	case resource == "clusters" && r.Method == http.MethodGet:
		e.action, e.body = "DescribeCluster", fmt.Appendf(nil, `{"Name":%q}`, name)
	case resource == "managedresources" && r.Method == http.MethodGet:
		e.action, e.body = "GetManagedResource", fmt.Appendf(nil, `{"Name":%q}`, name)
	default:
		_, e.action, _ = strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	}
	return e
}

func (e *exchange) isQuery() bool { return e.service == "ec2" || e.service == "iam" }

func (e *exchange) decode(into any) error {
	if e.isQuery() {
		return decodeQuery(e.form, into)
	}
	return json.Unmarshal(e.body, into)
}

func (e *exchange) longPoll() time.Duration {
	var input struct{ WaitTimeSeconds int }
	_ = json.Unmarshal(e.body, &input) // Other requests do not wait.
	return time.Duration(input.WaitTimeSeconds) * time.Second
}

func (e *exchange) writeOutput(w http.ResponseWriter, output any) {
	if !e.isQuery() {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(output) // The caller has gone.
		return
	}
	x := xmlWriter{ec2: e.service == "ec2"}
	x.element(e.action+"Response", func() {
		if x.ec2 {
			x.value(reflect.ValueOf(output), "")
		} else {
			x.element(e.action+"Result", func() { x.value(reflect.ValueOf(output), "") })
		}
	})
	w.Header().Set("Content-Type", "text/xml")
	_, _ = w.Write(x.Bytes())
}

func (e *exchange) writeError(w http.ResponseWriter, failure *apiError) {
	code := failure.code
	if e.service != "ec2" && code == "UnauthorizedOperation" {
		code = "AccessDenied"
	}
	if !e.isQuery() {
		w.Header().Set("X-Amzn-ErrorType", code)
		w.WriteHeader(failure.status)
		_ = json.NewEncoder(w).Encode(map[string]string{"__type": code, "message": failure.message})
		return
	}
	var x xmlWriter
	problem := func() {
		x.element("Error", func() { x.value(reflect.ValueOf(struct{ Code, Message string }{code, failure.message}), "") })
	}
	if e.service == "ec2" {
		x.element("Response", func() { x.element("Errors", problem) })
	} else {
		x.element("ErrorResponse", problem)
	}
	w.WriteHeader(failure.status)
	_, _ = w.Write(x.Bytes())
}
