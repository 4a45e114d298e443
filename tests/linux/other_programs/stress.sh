for kind in fork vfork pipe sock epoll futex mmap mremap sem msg shm dentry rename flock lockf \
    signal timer pthread udp eventfd inotify sendfile pty; do
    stress-ng --quiet --verify --timeout 1 "--$kind" 1 || echo "$kind fails"
done
echo verified
