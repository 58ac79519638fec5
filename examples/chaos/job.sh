#!/bin/sh
sleep "${WORK_SECONDS:-1}"
echo 42 >result.txt
