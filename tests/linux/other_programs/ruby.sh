ruby -rsocket -rtimeout - << 'END'
server = TCPServer.new("127.0.0.1", 0)
child = fork { server.accept.then { _1.puts _1.gets.upcase } }
client = TCPSocket.new("localhost", server.addr[1])
client.puts "ruby"
puts client.gets
Process.wait child
p 4.times.map { |i| Thread.new { (1..10_000).sum { _1 * i } } }.sum(&:value)
begin; Timeout.timeout(0.2) { loop {} }; rescue Timeout::Error; puts "timeout"; end
def deeper = deeper
begin; deeper; rescue SystemStackError; puts "deep"; end
GC.compact
END
