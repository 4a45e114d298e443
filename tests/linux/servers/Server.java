// The HTTP server of test_servers.py, on the JDK's own library.
import com.sun.management.OperatingSystemMXBean;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.concurrent.Executors;

public class Server {
    static byte[] sort(byte[] body) {
        String[] lines = new String(body).split("\n");
        System.gc(); // which stops the other clients' threads, and moves the lines
        Arrays.sort(lines);
        return String.join("\n", lines).getBytes();
    }

    static byte[] askChild(byte[] body) throws IOException {
        Process child = new ProcessBuilder("sha256sum").start();
        try (var input = child.getOutputStream()) {
            input.write(body);
        }
        return child.getInputStream().readAllBytes();
    }

    static byte[] share() {
        var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        return (system.getAvailableProcessors() + " " + system.getTotalMemorySize()).getBytes();
    }

    static void serve(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        byte[] answer = switch (exchange.getRequestURI().getPath()) {
            case "/sort" -> sort(body);
            case "/child" -> askChild(body);
            default -> share();
        };
        exchange.sendResponseHeaders(200, answer.length);
        try (var output = exchange.getResponseBody()) {
            output.write(answer);
        }
    }

    public static void main(String[] words) throws IOException {
        var server = HttpServer.create(new InetSocketAddress(Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/", Server::serve);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        System.out.println("listening");
    }
}
