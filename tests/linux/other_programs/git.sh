git config --global user.name Tester
git config --global user.email tester@localhost
git init -q first
cp -r /etc/pam.d first
git -C first add .
git -C first commit -qm one
git clone -q "file://$PWD/first" second
cd second
git commit -q --allow-empty -m two
git gc -q
git fsck
diff -r /etc/pam.d pam.d
git log --format=%s
