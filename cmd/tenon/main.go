// Command tenon is a Kubernetes node autoscaler that packs by price.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"tenon.sh/tenon/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.ExecuteAs(ctx, os.Args[0], os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(code)
}
