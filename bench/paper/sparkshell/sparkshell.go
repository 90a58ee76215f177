// Package sparkshell runs a Scala script in a Spark of its own, on this machine's cores. Both
// benchmark modules use it, so it lies in the one that requires nothing.
package sparkshell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Shell says how to start spark-shell.
type Shell struct {
	Program string
	// Dir is its working directory, and takes the script and Spark's scratch files.
	Dir     string
	Threads int
	// Memory is the size of the heap, such as "4g".
	Memory string
	// Conf has more of Spark's settings, and Env more variables, each as name=value.
	Conf, Env []string
}

// Run returns all that the script and Spark print.
func (s Shell) Run(ctx context.Context, script []byte) ([]byte, error) {
	const name = "script.scala"
	if err := os.WriteFile(filepath.Join(s.Dir, name), script, 0o600); err != nil {
		return nil, err
	}
	args := []string{"--master", fmt.Sprintf("local[%d]", s.Threads), "--driver-memory", s.Memory}
	for _, setting := range append([]string{
		"spark.ui.enabled=false", "spark.ui.showConsoleProgress=false",
		"spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1", "spark.local.dir=" + s.Dir,
	}, s.Conf...) {
		args = append(args, "--conf", setting)
	}
	shell := exec.CommandContext(ctx, s.Program, append(args, "-I", name)...)
	shell.Dir, shell.Env = s.Dir, append(append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1"), s.Env...)
	return shell.CombinedOutput()
}
