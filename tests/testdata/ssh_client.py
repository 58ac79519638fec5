"""Logs in with paramiko, as the first Host of an ssh configuration says. It prints who and where it is, by SFTP."""
import sys

import paramiko

host = paramiko.SSHConfig.from_path(sys.argv[1]).lookup("login")
with paramiko.SSHClient() as client:
    with open(host["userknownhostsfile"]) as known:
        key = paramiko.hostkeys.HostKeyEntry.from_line(known.read()).key
    client.get_host_keys().add(f"[{host['hostname']}]:{host['port']}", key.get_name(), key)
    client.connect(host["hostname"], int(host["port"]), host["user"],
                   key_filename=host["identityfile"], allow_agent=False, look_for_keys=False)
    client.exec_command("echo $(whoami) $(srun hostname) >said")[1].channel.recv_exit_status()
    print(client.open_sftp().open("said").read().decode(), end="")
