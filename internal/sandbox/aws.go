package sandbox

import (
	"fmt"
	"log/slog"
	"os/exec"

	"tenon.sh/tenon/internal/awssim"
)

// startAWS serves the simulated account. It lives in this process, and so outlasts a controller that is killed.
func (s *Sandbox) startAWS() error {
	fmt.Fprintln(s.options.Progress, "Starting the simulated AWS account")
	log, err := openLog(s.LogPath("aws"))
	if err != nil {
		return err
	}
	if s.aws, err = awssim.Start(*s.options.AWS, slog.New(slog.NewTextHandler(log, nil))); err != nil {
		_ = log.Close() // Nothing was written.
		return err
	}
	s.background.Go(func() {
		defer log.Close()
		defer s.aws.Close()
		s.aws.Boot(s.life, s.client)
	})
	return nil
}

// AWS returns the simulated account, or nil.
func (s *Sandbox) AWS() *awssim.Server { return s.aws }

// CloudArgs returns the flags that have `tenon run` use the sandbox's cloud.
func (s *Sandbox) CloudArgs() []string {
	if s.aws == nil {
		return []string{"--cloud=sim"}
	}
	account := s.options.AWS
	return []string{
		"--cloud=aws", "--cluster-name=" + account.Cluster, "--interruption-queue=" + account.Cluster,
		"--eks-control-plane", fmt.Sprint("--ec2-rate-factor=", account.RateFactor),
	}
}

// ControllerCommand runs the tenon binary with ControllerArgs and flags. It can reach no AWS account but the simulated one.
func (s *Sandbox) ControllerCommand(binary string, flags ...string) *exec.Cmd {
	cmd := exec.Command(binary, append(s.ControllerArgs(), flags...)...)
	if s.aws != nil {
		cmd.Env = s.aws.Environment()
	}
	return cmd
}
