/* Passes a file's permissions on to the one that replaces it. With an access control list (ACL), the group bits of the
 * mode are the list's mask, so the mode alone would give the group whatever any named user had. */
#include "output_internal.h"

#include <barge/memory.h>

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LARGEST_ATTRIBUTE = 64 << 10 }; /* on Linux */

static const char posix_acl[] = "system.posix_acl_access", nfs_acl[] = "system.nfs4_acl";

static bool has_no_attribute(void) { return errno == ENODATA || errno == ENOTSUP; }

/* False if the new file may be left with another ACL than the older one has. */
static bool copy_acl(barge_context *context, const char *older_path, int descriptor, const char *attribute) {
    BARGE_SCOPED char *acl = barge_allocate(context, LARGEST_ATTRIBUTE, 1);
    if (!acl) return false;
    const ssize_t bytes = getxattr(older_path, attribute, acl, LARGEST_ATTRIBUTE);
    if (bytes >= 0) return fsetxattr(descriptor, attribute, acl, (size_t)bytes, 0) == 0;
    if (!has_no_attribute()) return false;
    /* The new file may have inherited one from its folder. */
    return fremovexattr(descriptor, attribute) == 0 || has_no_attribute();
}

int barge_create_like_older(const barge_output *output, const struct stat *older) {
    barge_context *context = output->context;
    const char *older_path = output->target.older_path;
    const int descriptor = open(output->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) return descriptor;
    const bool has_same_group =
        fchown(descriptor, older->st_uid, older->st_gid) == 0 || fchown(descriptor, (uid_t)-1, older->st_gid) == 0;
    const mode_t mode = older->st_mode;
    mode_t kept = mode & S_IRWXU;
    if (!has_same_group) {
        /* The old group's members now count as others, and must not gain by it; nor must users that an ACL names. */
        if (getxattr(older_path, posix_acl, NULL, 0) < 0) kept |= mode & S_IRWXO & (mode >> 3);
    } else if (copy_acl(context, older_path, descriptor, posix_acl)) {
        kept |= mode & (S_IRWXG | S_IRWXO);
    }
    fchmod(descriptor, kept);
    /* Last, since a change of mode rewrites this kind of ACL. */
    if (has_same_group && getxattr(older_path, nfs_acl, NULL, 0) > 0 &&
        !copy_acl(context, older_path, descriptor, nfs_acl))
        fchmod(descriptor, mode & S_IRWXU);
    return descriptor;
}
