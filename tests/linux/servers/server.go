// The HTTP server of test_servers.py, on Go's own library.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"sort"
	"strings"
	"syscall"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	http.HandleFunc("/sort", func(answer http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		check(err)
		lines := strings.Fields(string(body))
		sort.Strings(lines)
		fmt.Fprint(answer, strings.Join(lines, "\n"))
	})
	http.HandleFunc("/child", func(answer http.ResponseWriter, request *http.Request) {
		child := exec.Command("sha256sum")
		child.Stdin = request.Body
		output, err := child.Output()
		check(err)
		answer.Write(output)
	})
	http.HandleFunc("/share", func(answer http.ResponseWriter, _ *http.Request) {
		var facts syscall.Sysinfo_t
		check(syscall.Sysinfo(&facts))
		fmt.Fprint(answer, runtime.NumCPU(), facts.Totalram*uint64(facts.Unit))
	})
	listener, err := net.Listen("tcp", ":"+os.Getenv("PORT"))
	check(err)
	fmt.Println("listening")
	check(http.Serve(listener, nil))
}
