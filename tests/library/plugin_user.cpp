void leave_work_pending();

int main() { leave_work_pending(); }
