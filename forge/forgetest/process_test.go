package forgetest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestAServerDiesWithAParentThatIsKilled(t *testing.T) {
	const scratchVariable = "FORGETEST_PARENT_SCRATCH"
	if scratch := os.Getenv(scratchVariable); scratch != "" {
		server := exec.Command("sleep", "600")
		server.Stdout = os.Stdout
		process, err := StartProcess(server, scratch)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println("started")
		t.Fatal(process.Wait())
	}
	t.Parallel()

	// The parent and its server hold this pipe, so it ends when both have.
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	scratch := t.TempDir()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), scratchVariable+"="+scratch), input
	process, err := StartProcess(parent, "")
	input.Close()
	if err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	process.Kill()
	if line != "started\n" {
		t.Fatalf("the parent printed %q: %v", line, err)
	}

	if err := output.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(output); err != nil {
		t.Fatalf("the server outlived its parent: %v", err)
	}
	if !Poll(func() bool { _, err := os.Stat(scratch); return os.IsNotExist(err) }) {
		t.Error("the server's folder is still there")
	}
}
